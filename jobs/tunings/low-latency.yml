summary: Root's profile for quick wake-ups
profile: low-latency
