summary: Root's profile for low power
profile: powersave
