"""Features of profiles, posting times and activity."""
