summary: A tuning profile for low power
profile: powersave
