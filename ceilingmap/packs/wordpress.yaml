# The abilities that WordPress itself registers, as their permission callbacks have it.
name: wordpress
abilities:
  core/get-site-info: {requires: [manage_options]}
  core/get-environment-info: {requires: [manage_options]}
  core/get-user-info: {requires: [read]}
