summary: Root's profile against OS noise, the counterpart of a lightweight kernel
profile: quiet
