listen: {{.Address}}
admin: {listen: "127.0.0.1:0"}
tls: {cert_file: "{{.Cert}}", key_file: "{{.Key}}"}
{{if .Settings.Counted}}limits: {site_refresh: 1h}{{end}}
sites:
  blog:
    url: {{.Settings.Site}}
    users:
      administrator: {password: "{{.Password}}"}
    routes:
{{- range .Settings.Rules}}
      - {match: "GET /bench/v1/thing-{{.}}/{id}", requires: [edit_posts]}
{{- end}}
agents:
  agent-0: &writer
    user: administrator
    grant: [edit_posts, upload_files, delete_posts, delete_published_posts]
    unattended: ["DELETE /wp/v2/posts/{id}"]
{{- range .Settings.Agents}}{{if .}}
  agent-{{.}}: *writer
{{- end}}{{end}}
