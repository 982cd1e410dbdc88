"""Profiles: where the estimated time of each launch goes, and what to try. See docs/profiling.md."""

from ascsim.report.profiling.collection import LaunchProfile, Profile, profile

__all__ = ["LaunchProfile", "Profile", "profile"]
