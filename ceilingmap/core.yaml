# The routes of WordPress core, except those of post types and taxonomies, which
# are learned from the site. Each row follows its controller's *_permissions_check.
#
# routes      templates, exactly as the site's index has them
# requires    all of these; any_editor is edit_posts of any type shown in REST
# before_6_8  what older releases require instead
# write       by default, every method but GET. A DELETE is always dangerous
# public      a visitor gets the whole reply, so with surplus it is read as one
# renders     the reply is HTML that PHP makes, so with surplus it is unmapped
# also        a rule in Go, for what depends on parameters or stored objects

- {methods: GET, routes: [/], also: read_index}
- {methods: GET, routes: [/wp/v2/search, /oembed/1.0/embed], public: true}

# Its items are judged one by one.
- {methods: POST, routes: [/batch/v1]}

# Abilities
- methods: GET
  routes: [/wp-abilities/v1/categories, "/wp-abilities/v1/categories/{slug}"]
  action: Reading ability categories
  requires: [read]
- {methods: GET, routes: [/wp-abilities/v1/abilities], action: Listing abilities, requires: [read], also: list_abilities}
- {methods: GET, routes: ["/wp-abilities/v1/abilities/{name}"], action: Reading an ability, requires: [read], also: get_ability}
- {methods: "GET,POST,PUT,PATCH,DELETE", routes: ["/wp-abilities/v1/abilities/{name}/run"], also: run_ability}

# Comments and notes
- {methods: GET, routes: [/wp/v2/comments], also: list_comments}
- {methods: POST, routes: [/wp/v2/comments], also: create_comment}
- {methods: GET, routes: ["/wp/v2/comments/{id}"], also: get_comment}
- {methods: "POST,PUT,PATCH,DELETE", routes: ["/wp/v2/comments/{id}"], also: change_comment}

# Users
- {methods: GET, routes: [/wp/v2/users], also: list_users}
- {methods: GET, routes: ["/wp/v2/users/{id}", /wp/v2/users/me], also: get_user}
- {methods: POST, routes: [/wp/v2/users], action: Creating a user, requires: [create_users], dangerous: true, also: write_user}
- {methods: "POST,PUT,PATCH", routes: ["/wp/v2/users/{id}", /wp/v2/users/me], dangerous: true, also: write_user}
- {methods: DELETE, routes: ["/wp/v2/users/{id}", /wp/v2/users/me], action: Deleting a user, requires: [delete_users], permanent: true, also: delete_user}

# What the site says of its own structure
- {methods: GET, routes: [/wp/v2/types, "/wp/v2/types/{type}"], also: read_types}
- {methods: GET, routes: [/wp/v2/taxonomies, "/wp/v2/taxonomies/{taxonomy}"], also: read_taxonomies}
- {methods: GET, routes: [/wp/v2/statuses, "/wp/v2/statuses/{status}"], also: read_statuses}
- {methods: GET, routes: [/wp/v2/view-config], also: view_config}

# Settings and plugins
- {methods: GET, routes: [/wp/v2/settings], action: Reading settings, requires: [manage_options]}
- {methods: "POST,PUT,PATCH", routes: [/wp/v2/settings], action: Changing settings, requires: [manage_options], dangerous: true}
- {methods: GET, routes: [/wp/v2/plugins, "/wp/v2/plugins/{plugin}"], action: Reading plugins, requires: [activate_plugins]}
- {methods: POST, routes: [/wp/v2/plugins], action: Installing a plugin, requires: [install_plugins], dangerous: true, also: install_plugin}
- {methods: "POST,PUT,PATCH", routes: ["/wp/v2/plugins/{plugin}"], action: Changing a plugin, requires: [activate_plugins], dangerous: true}
- {methods: DELETE, routes: ["/wp/v2/plugins/{plugin}"], action: Deleting a plugin, requires: [activate_plugins, delete_plugins], permanent: true}
- {methods: GET, routes: [/wp/v2/block-directory/search], action: Searching the block directory, requires: [install_plugins, activate_plugins]}

# Themes, styles and templates
- {methods: GET, routes: [/wp/v2/themes, "/wp/v2/themes/{stylesheet}"], also: read_themes}
- methods: GET
  routes:
    - /wp/v2/templates
    - /wp/v2/templates/lookup
    - /wp/v2/templates/{id}
    - /wp/v2/template-parts
    - /wp/v2/template-parts/lookup
    - /wp/v2/template-parts/{id}
    - /wp/v2/global-styles/themes/{stylesheet}
    - /wp/v2/global-styles/themes/{stylesheet}/variations
  action: Reading the theme's templates and styles
  requires: [any_editor]
  before_6_8: [edit_theme_options]
- {methods: GET, routes: ["/wp/v2/global-styles/{id}"], also: read_styles}
- {methods: "POST,PUT,PATCH", routes: ["/wp/v2/global-styles/{id}"], action: Changing global styles, requires: [edit_theme_options], dangerous: true, also: write_styles}
- methods: POST,PUT,PATCH
  routes:
    - /wp/v2/templates
    - /wp/v2/templates/{id}
    - /wp/v2/templates/{id}/autosaves
    - /wp/v2/template-parts
    - /wp/v2/template-parts/{id}
    - /wp/v2/template-parts/{id}/autosaves
  action: Changing a template
  requires: [edit_theme_options]
  dangerous: true
  also: write_template
- methods: DELETE
  routes:
    - /wp/v2/templates/{id}
    - /wp/v2/templates/{parent}/revisions/{id}
    - /wp/v2/template-parts/{id}
    - /wp/v2/template-parts/{parent}/revisions/{id}
  action: Deleting a template
  requires: [edit_theme_options]
- methods: GET
  routes:
    - /wp/v2/templates/{parent}/revisions
    - /wp/v2/templates/{parent}/revisions/{id}
    - /wp/v2/templates/{id}/autosaves
    - /wp/v2/templates/{parent}/autosaves/{id}
    - /wp/v2/template-parts/{parent}/revisions
    - /wp/v2/template-parts/{parent}/revisions/{id}
    - /wp/v2/template-parts/{id}/autosaves
    - /wp/v2/template-parts/{parent}/autosaves/{id}
    - /wp/v2/global-styles/{parent}/revisions
    - /wp/v2/global-styles/{parent}/revisions/{id}
  action: Reading the history of templates and styles
  requires: [edit_theme_options]
- {methods: GET, routes: [/wp-block-editor/v1/export], action: Exporting the theme, requires: [export], before_6_8: [edit_theme_options]}

# Fonts
- methods: GET
  routes:
    - /wp/v2/font-collections
    - /wp/v2/font-collections/{slug}
    - /wp/v2/font-families
    - /wp/v2/font-families/{id}
    - /wp/v2/font-families/{font_family_id}/font-faces
    - /wp/v2/font-families/{font_family_id}/font-faces/{id}
  action: Reading fonts
  requires: [edit_theme_options]
- methods: POST,PUT,PATCH,DELETE
  routes:
    - /wp/v2/font-families
    - /wp/v2/font-families/{id}
    - /wp/v2/font-families/{font_family_id}/font-faces
    - /wp/v2/font-families/{font_family_id}/font-faces/{id}
  action: Changing fonts
  requires: [edit_theme_options]
  dangerous: true

# Widgets and menu locations
- methods: GET
  routes:
    - /wp/v2/sidebars
    - /wp/v2/sidebars/{id}
    - /wp/v2/widgets
    - /wp/v2/widgets/{id}
    - /wp/v2/widget-types
    - /wp/v2/widget-types/{id}
    - /wp/v2/menu-locations
    - /wp/v2/menu-locations/{location}
  action: Reading widgets and menu locations
  requires: [edit_theme_options]
- methods: POST,PUT,PATCH,DELETE
  routes: ["/wp/v2/sidebars/{id}", /wp/v2/widgets, "/wp/v2/widgets/{id}"]
  action: Changing widgets
  requires: [edit_theme_options]
  dangerous: true
  also: write_widget
# These store nothing, but the RSS widget fetches the caller's URL.
- methods: POST
  routes: ["/wp/v2/widget-types/{id}/encode", "/wp/v2/widget-types/{id}/render"]
  action: Previewing a widget
  requires: [edit_theme_options]
  renders: true
  dangerous: true

# The editor's catalogues
- methods: GET
  routes:
    - /wp/v2/block-types
    - /wp/v2/block-types/{namespace}
    - /wp/v2/block-types/{namespace}/{name}
    - /wp/v2/block-patterns/patterns
    - /wp/v2/block-patterns/categories
    - /wp/v2/pattern-directory/patterns
    - /wp/v2/icons
    - /wp/v2/icons/{collection}
    - /wp/v2/icons/{name}
    - /wp/v2/icon-collections
    - /wp/v2/icon-collections/{slug}
  action: Reading the editor's blocks, patterns and icons
  requires: [any_editor]
- {methods: "GET,POST", routes: ["/wp/v2/block-renderer/{name}"], write: false, renders: true, also: render_block}

# GETs with effects: they make the site fetch and keep a caller's URL, or publish a menu.
- {methods: GET, routes: [/wp-block-editor/v1/url-details], action: Having the site fetch a URL, requires: [any_editor], write: true, dangerous: true}
- {methods: GET, routes: [/oembed/1.0/proxy], action: Having the site fetch a URL, requires: [edit_posts], write: true, dangerous: true}
- methods: GET
  routes: [/wp-block-editor/v1/navigation-fallback]
  action: Creating a navigation menu
  requires: [edit_theme_options, edit_posts]
  write: true
  dangerous: true

# wp_maybe_grant_site_health_caps derives view_site_health_checks from install_plugins.
- methods: GET
  routes:
    - /wp-site-health/v1/directory-sizes
    - /wp-site-health/v1/tests/authorization-header
    - /wp-site-health/v1/tests/background-updates
    - /wp-site-health/v1/tests/dotorg-communication
    - /wp-site-health/v1/tests/https-status
    - /wp-site-health/v1/tests/loopback-requests
    - /wp-site-health/v1/tests/page-cache
  action: Running site health checks
  requires: [install_plugins]
