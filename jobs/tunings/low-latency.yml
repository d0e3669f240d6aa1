summary: A tuning profile for quick wake-ups
profile: low-latency
