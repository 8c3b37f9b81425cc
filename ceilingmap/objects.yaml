# The names that WordPress itself gives the parts of its objects, in any supported release.
# On these routes, every other field and parameter is a plugin's.
#
# routes   without their captures. POSTS and TERMS stand for the route of each post type and taxonomy
# like     another row's first route, whose names this row has too
# fields   in a reply, and in a write. A * marks a name that core ignores in a write to any post, file, term
#          or comment whose route does not declare it. One row's mark counts for all
# params   in a write only
# listed   the route lists its objects by id, with `include`
# keyed    the list is an object

- routes: [POSTS]
  fields: >-
    id* date date_gmt guid* modified* modified_gmt* password slug status type* link* title content excerpt author
    featured_media parent menu_order comment_status ping_status sticky template format meta
    permalink_template* generated_slug* class_list* wp_pattern_sync_status
  listed: true
- routes: [/wp/v2/media, /wp/v2/media/edit, /wp/v2/media/post-process, /wp/v2/media/finalize]
  like: POSTS
  fields: >-
    description caption alt_text media_type* mime_type* media_details* post source_url* missing_image_sizes*
    filename* filesize* exif_orientation image_output_format image_quality image_save_progressive
  params: file url convert_format generate_sub_sizes action src modifiers rotation x y width height sub_sizes
  listed: true
- routes: [/wp/v2/menu-items]
  like: POSTS
  fields: attr_title classes description invalid object object_id target type_label url xfn
  listed: true
# An autosave also takes the names of its post.
- routes: [POSTS/revisions, POSTS/autosaves]
  fields: id author date date_gmt modified modified_gmt parent slug guid title content excerpt meta preview_link
- routes: [TERMS]
  fields: id count* description link name slug taxonomy* parent meta
  listed: true
- routes: [/wp/v2/menus]
  like: TERMS
  fields: locations auto_add
  listed: true
- routes: [/wp/v2/comments]
  fields: >-
    id post parent author author_name author_email author_url author_ip author_user_agent author_avatar_urls*
    date date_gmt content link status type meta
  params: password
  listed: true
- routes: [/wp/v2/users, /wp/v2/users/me]
  fields: >-
    id username name first_name last_name email url description link locale nickname slug registered_date
    roles password capabilities extra_capabilities avatar_urls meta
  params: reassign
  listed: true

- routes: [/wp/v2/settings]
  fields: >-
    title description url email timezone date_format time_format start_of_week language use_smilies default_category
    default_post_format posts_per_page show_on_front page_on_front page_for_posts default_ping_status
    default_comment_status site_logo site_icon
- routes: [/wp/v2/plugins]
  fields: plugin status name plugin_uri author author_uri description version network_only requires_wp requires_php textdomain
  params: slug
- routes: [/wp/v2/themes]
  fields: >-
    stylesheet stylesheet_uri template template_uri author author_uri description is_block_theme name requires_php
    requires_wp screenshot tags textdomain theme_supports theme_uri version status default_template_types default_template_part_areas
- routes:
    - /wp/v2/templates
    - /wp/v2/templates/lookup
    - /wp/v2/templates/revisions
    - /wp/v2/templates/autosaves
    - /wp/v2/template-parts
    - /wp/v2/template-parts/lookup
    - /wp/v2/template-parts/revisions
    - /wp/v2/template-parts/autosaves
  fields: >-
    id slug theme type source origin content title description status wp_id has_theme_file is_custom area author author_text
    original_source plugin date date_gmt modified modified_gmt guid parent preview_link
- routes: [/wp/v2/global-styles, /wp/v2/global-styles/revisions]
  fields: id title settings styles author parent date date_gmt modified modified_gmt
- routes: [/wp/v2/font-families]
  fields: id theme_json_version font_faces font_family_settings
- routes: [/wp/v2/font-families/font-faces]
  fields: id theme_json_version parent font_face_settings
  params: font_family_id
- routes: [/wp/v2/widgets]
  fields: id id_base sidebar rendered rendered_form instance form_data
- routes: [/wp/v2/sidebars]
  fields: id name description class before_widget after_widget before_title after_title status widgets
- routes: [/wp/v2/widget-types]
  fields: id name description is_multi classname
- routes: [/wp/v2/menu-locations]
  fields: name description menu
  keyed: true
- routes: [/wp/v2/types]
  fields: >-
    name slug description labels capabilities hierarchical viewable has_archive supports taxonomies rest_base rest_namespace
    visibility icon template template_lock
  keyed: true
- routes: [/wp/v2/taxonomies]
  fields: name slug description labels capabilities hierarchical show_cloud types rest_base rest_namespace visibility
  keyed: true
- routes: [/wp/v2/statuses]
  fields: name slug private protected public queryable show_in_list date_floating
  keyed: true
- routes: [/wp/v2/search]
  fields: id title url type subtype
- routes: [/wp/v2/block-types]
  fields: >-
    api_version title name description icon attributes provides_context uses_context selectors supports category is_dynamic
    editor_script_handles script_handles view_script_handles view_script_module_ids editor_style_handles style_handles
    view_style_handles styles variations textdomain parent ancestor allowed_blocks keywords example block_hooks
    editor_script script view_script editor_style style
- routes: [/wp/v2/block-patterns/patterns]
  fields: name title content description viewport_width inserter categories keywords block_types post_types template_types source
- routes: [/wp/v2/block-patterns/categories]
  fields: name label description
- routes: [/wp/v2/font-collections]
  fields: slug name description font_families categories
