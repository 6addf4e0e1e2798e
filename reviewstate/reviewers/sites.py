"""Where a tool is to run: in which sub-projects of a repository, and on which files."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.reviewers.dependencies import parents
from reviewstate.reviewers.plans import Plan, Site, as_given
from reviewstate.reviewers.presets import Preset
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree

# Projects in these are seldom meant to build, so they are checked only when they change.
_FIXTURE_OR_VENDORED = re.compile(
    r"(^|/)(_*fixtures_*|testdata|templates?|examples?|vendor|third_party|node_modules)(/|$)"
)


class Task(NamedTuple):
    """One sub-project's share of a review."""

    directory: str
    plans: list[Plan]
    # The changed files in it that the tool takes.
    files: list[str]


def tasks_for(reviewer: Reviewer, tree: Tree, files: Sequence[str]) -> list[Task]:
    """Share out the changed `files`. A whole-project tool also runs where none has changed."""
    preset = reviewer.preset
    if preset is None:
        tasks = [Task("", as_given(Site(tree, ""), reviewer.command), list(files))]
        return [task for task in tasks if task.files or not reviewer.is_given_files]
    if reviewer.is_given_files:
        homes = {path: _nearest_home(preset, tree, path) for path in files}
        directories = {home for home in homes.values() if home is not None}
    else:
        directories = _sub_projects(preset, tree, files)
    plans = {each: preset.plan(Site(tree, each), reviewer.command) for each in sorted(directories)}
    shares: dict[str, list[str]] = {directory: [] for directory in plans if plans[directory]}
    for path in files:
        home = next((parent for parent in parents(path) if parent in shares), None)
        if home is not None:
            shares[home].append(path)
    return [
        Task(directory, plans[directory], share)
        for directory, share in shares.items()
        if share or not (reviewer.is_given_files or _FIXTURE_OR_VENDORED.search(directory))
    ]


def has_settings(preset: Preset, site: Site) -> bool:
    """Tell whether a directory holds settings for this tool."""
    if any(map(site.has, preset.settings.split())):
        return True
    return any(text in site.text(name) for name, text in preset.sections)


def _nearest_home(preset: Preset, tree: Tree, path: str) -> str | None:
    """The nearest directory with settings, or else with a manifest, or else the top."""
    sites = [Site(tree, parent) for parent in parents(path)]
    marked = (site for site in sites if any(map(site.has, preset.manifests.split())))
    if preset.stops_at_manifests:
        return next((site.directory for site in marked), None)
    for site in sites:
        if has_settings(preset, site) and preset.plan(site, [preset.command]):
            return site.directory
    if preset.needs_settings:
        return None
    return next(marked, sites[-1]).directory


def _sub_projects(preset: Preset, tree: Tree, files: Sequence[str]) -> set[str]:
    """All of them, since a change in one can break another that uses it."""
    names = {*preset.settings.split(), *preset.manifests.split(), *dict(preset.sections)}
    markers = [path for path in tree.versions if posixpath.basename(path) in names]
    one_in_each = {posixpath.dirname(path): path for path in (*markers, *files)}
    homes = {_nearest_home(preset, tree, path) for path in one_in_each.values()}
    return {home for home in homes if home is not None}
