"""From a study and a site to a campaign."""
