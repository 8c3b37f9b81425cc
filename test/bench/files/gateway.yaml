listen: {{.Address}}
admin: {listen: "{{.Admin}}"}
tls: {cert_file: "{{.Cert}}", key_file: "{{.Key}}"}
{{if .Settings.Counted}}limits: {site_refresh: 1h}{{end}}
sites:
  blog:
    url: {{.Settings.Site}}
    users:
      {{.User.Login}}: {password: "{{.User.Password}}"}
{{- if .Settings.Bounds}}
    abilities: {bench/large: {requires: [edit_posts]}}
{{- end}}
    routes:
{{- range .Settings.Rules}}
      - {match: "GET /bench/v1/thing-{{.}}/{id}", requires: [edit_posts]}
{{- end}}
agents:
  agent-0: &writer
    user: {{.User.Login}}
{{- if .Own}}
    role: author
{{- else}}
    grant: [edit_posts, upload_files, delete_posts, delete_published_posts]
{{- end}}
    policies:
{{- range .Settings.Policies}}
      - {name: policy-{{.}}, when: "after.type == 'post' && 10{{.}} in after.categories", then: deny, because: That category is closed.}
{{- end}}
    unattended: ["DELETE /wp/v2/posts/{id}"]
{{- if .Settings.Bounds}}
    grant_with_approval: [edit_published_posts]
    tools: {allow: [post.update, post.create, bench/large]}
  agent-1: *writer
  agent-2: {user: administrator, tools: {allow: [post.create]}}
{{- else}}{{range .Settings.Agents}}{{if .}}
  agent-{{.}}: *writer
{{- end}}{{end}}{{end}}
