---
- name: Refuse half a security setting
  ansible.builtin.assert:
    that:
      - (monitoring_tls_cert | length > 0) == (monitoring_tls_key | length > 0)
      - (monitoring_password | length > 0) == (monitoring_password_hash | length > 0)
    fail_msg: >-
      Set monitoring_tls_cert together with monitoring_tls_key, and monitoring_password together with its
      bcrypt hash monitoring_password_hash (from htpasswd -nBC 10 "").
    quiet: true
