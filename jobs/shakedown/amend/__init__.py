"""Amending a campaign: notes, exclusions and corrected patterns."""
