summary: A tuning profile against OS noise, the counterpart of a lightweight kernel
profile: quiet
