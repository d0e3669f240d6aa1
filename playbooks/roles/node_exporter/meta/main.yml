---
dependencies:
  - role: monitoring
