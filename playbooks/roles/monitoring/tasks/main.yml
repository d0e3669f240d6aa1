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

# promtool would refuse it too, but compute nodes seldom have promtool.
- name: Refuse a password hash that is not bcrypt's
  ansible.builtin.fail:
    msg: >-
      monitoring_password_hash is not a bcrypt hash. Run htpasswd -nBC 10 "", and take the 60 characters after
      the colon.
  when:
    - monitoring_started | bool and monitoring_password_hash | length > 0
    - monitoring_password_hash is not match('[$]2[a-z]?[$][0-9]{2}[$][./A-Za-z0-9]{53}')
