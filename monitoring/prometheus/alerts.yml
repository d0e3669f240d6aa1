---
groups:
  - name: shakedown-alerts
    rules:
      # It ends after a day, so that a cancelled campaign does not alert for ever.
      - alert: ShakedownCampaignStalled
        expr: >-
          max by (campaign) (3600 < time() - shakedown_campaign_activity_timestamp_seconds < 86400)
          and on (campaign) (max by (campaign) (shakedown_campaign_planned_runs)
          > sum by (campaign) (shakedown_campaign_runs))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.campaign }} has runs left, and no job has run for an hour. See shakedown status."

      - alert: ShakedownNodeLeftTuned
        expr: >-
          max by (node, profile) ((shakedown_tuning_active == 1)
          * on (job, instance) group_left (node) shakedown_instance:node:info)
          unless on (node) shakedown_node_run
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.node }} still has the profile {{ $labels.profile }}, with no run on it. Restore it."

      - alert: ShakedownLinkErrors
        expr: max by (node, device) (max_over_time(shakedown_port:errors:irate[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} logged errors. Check its cable and switch port."

      - alert: ShakedownExporterLost
        expr: max by (instance) (up{job="shakedown-node"} or up{job="shakedown-results"}) == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The exporter at {{ $labels.instance }} does not answer. Run the monitoring playbook again."
