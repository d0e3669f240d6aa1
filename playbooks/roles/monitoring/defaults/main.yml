---
monitoring_mode: user
monitoring_state: started
monitoring_uninstall: false
monitoring_dir: "{{ shakedown_dir }}/monitoring"
monitoring_cache_dir: "{{ lookup('ansible.builtin.env', 'HOME') }}/.cache/shakedown"
monitoring_cpus: ""
monitoring_hardening: true
monitoring_site_checks: true
monitoring_promtool: ""
monitoring_tls_cert: ""
monitoring_tls_key: ""
monitoring_tls_ca: ""
monitoring_user: shakedown
monitoring_password: ""
monitoring_password_hash: ""
