# The abilities of the Teddy plugin. docs/reference/plugins.md says why each asks for so much.
#
# The gateway cannot see which post an ability touches, so a rule asks for what anyone's would need.
# A dot in a tool's name is a hyphen here. An underscore may be either, so such a tool has two rules.
name: teddy
abilities:
  # Whatever is not named below, since the direct database tools could go by any name.
  teddy/*: {unmapped: true}
  # These stay dangerous once an operator has mapped them.
  teddy/dev-*: &raw {unmapped: true, write: true, dangerous: true}
  teddy/db-*: *raw
  teddy/database-*: *raw

  # Reading.
  # Only an editor of published posts may read another's scheduled or password-protected one (map_meta_cap).
  teddy/post-list: &any_post
    requires: [edit_posts, edit_others_posts, edit_published_posts, read_private_posts,
      edit_pages, edit_others_pages, edit_published_pages, read_private_pages]
  teddy/post-get: *any_post
  teddy/content-gaps: *any_post
  teddy/content-scheduled: *any_post
  teddy/term-list: {requires: [edit_posts]}
  teddy/media-list: {requires: [upload_files, edit_others_posts, read_private_posts]}
  # A held comment is shown to whoever may edit its post (check_read_permission).
  teddy/comment-list: {requires: [moderate_comments, edit_posts, edit_others_posts, edit_published_posts]}
  teddy/system-ping: {requires: [read]}
  teddy/site-briefing: &whole_site {requires: [manage_options]}
  teddy/ops-recent-changes: *whole_site
  teddy/ops-recent_changes: *whole_site
  teddy/approval-status: *whole_site
  teddy/ai-usage-summary: *whole_site
  teddy/knowledge-status: *whole_site
  teddy/wc-product-list: &products {requires: [read_private_products]}
  teddy/wc-product-find-missing-images: *products
  teddy/wc-product-find_missing_images: *products
  teddy/wc-product-list-expired-promotions: *products
  teddy/wc-product-list_expired_promotions: *products
  teddy/wc-report-revenue: {requires: [view_woocommerce_reports]}

  # Writing.
  teddy/post-create: {requires: [edit_posts, publish_posts, edit_pages, publish_pages], write: true}
  teddy/post-update:
    requires: [edit_posts, edit_others_posts, edit_published_posts, edit_private_posts, publish_posts,
      edit_pages, edit_others_pages, edit_published_pages, edit_private_pages, publish_pages]
    write: true
  teddy/term-create: {requires: [manage_categories], write: true}
  teddy/media-upload: &media {requires: [upload_files, edit_others_posts], write: true}
  teddy/media-generate-image: *media
  teddy/media-generate_image: *media
  teddy/system-clear-cache: &cache {requires: [manage_options], write: true}
  teddy/system-clear_cache: *cache

  # Dangerous.
  teddy/post-delete:
    requires: [delete_posts, delete_others_posts, delete_published_posts, delete_private_posts,
      delete_pages, delete_others_pages, delete_published_pages, delete_private_pages]
    write: true
    dangerous: true
  teddy/comment-set-status: &moderation {requires: [moderate_comments], write: true, dangerous: true}
  teddy/comment-set_status: *moderation
  teddy/wc-product-clear-expired-sales: &sales
    requires: [edit_products, edit_others_products, edit_published_products, edit_private_products]
    write: true
    dangerous: true
  teddy/wc-product-clear_expired_sales: *sales
  teddy/system-optimize-db: &upkeep {requires: [manage_options], write: true, dangerous: true}
  teddy/system-optimize_db: *upkeep
  teddy/system-send-email: *upkeep
  teddy/system-send_email: *upkeep
  teddy/system-backup-run: {requires: [manage_options, export], write: true, dangerous: true}
  # WP-CLI can run any code.
  teddy/system-wp-cli: &anything {requires: [manage_options, install_plugins, edit_users, unfiltered_html], write: true, dangerous: true}
  teddy/system-wp_cli: *anything
