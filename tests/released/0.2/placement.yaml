charts:
  - path: charts/*
    values:
      - each: values/**/*.yaml
        files: [common.yaml]
clusters:
  homelab: {home: true, nodes: clusters/homelab.yaml}
  office: {nodes: clusters/nomad.json, pools: agents/*.hcl, paths: jobs}
nomad:
  - {path: jobs, var_files: [vars/common.hcl], vars: {disk: ssd, count: 2}}
  - {path: jobs/*.nomad.hcl, cluster: office, var_files: [vars/office.hcl]}
rules:
  home-only-class: note
  missing-reference: warning
  no-room: error
  selects-nothing: off
  unstable-selector: off
  volume-conflict: error
drafts: status
