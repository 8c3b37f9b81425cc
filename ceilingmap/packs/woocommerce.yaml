# WooCommerce's wc/v3 API and its abilities, as of 10.9.1.
# docs/reference/plugins.md says what this asks beyond WooCommerce, and why.
#
# The capabilities follow the wc_rest_check_*_permissions functions. REST does not show
# who owns an object, so edit_product and its like stand for every capability that
# map_meta_cap could ask.
#
# A batch is charged for each list that it carries, because some versions check no item.
# Its own parameters are judged too: WooCommerce copies a query into every item that it creates.
name: woocommerce
# The rest of WC_Install::get_core_capabilities, which no rule below requires.
capabilities: [assign_product_terms, manage_shop_order_terms, edit_shop_order_terms, delete_shop_order_terms,
  assign_shop_order_terms, manage_shop_coupon_terms, edit_shop_coupon_terms, delete_shop_coupon_terms,
  assign_shop_coupon_terms]
# wc_shop_manager_has_capability. WooCommerce then keeps this to customers.
roles:
  shop_manager: [edit_users]
# Other plugins add fields to these objects, as Yoast SEO does a page's head, and make them with the user's rights.
# "was" is ours: wc.product.clear_expired_sales shows a person in it which sale ends, and WooCommerce ignores it.
own_fields:
  /wc/v3/products: &product_fields [attributes, author_user_agent, average_rating, backordered, backorders, backorders_allowed, brands, button_text,
    catalog_visibility, categories, cost_of_goods_sold, count, create.*, cross_sell_ids, date_created, date_created_gmt, date_modified,
    date_modified_gmt, date_on_sale_from, date_on_sale_from_gmt, date_on_sale_to, date_on_sale_to_gmt, default_attributes, default_values, delete.*,
    deleted, deleted_count, description, dimensions, display, download_expiry, download_limit, downloadable, downloads, error, exclude_meta,
    external_url, featured, gallery_image_ids, generate_slug, generated_slug, global_unique_id, grouped_products, has_archives, has_options, id,
    image, images, in_stock, include_meta, inventory_delta, low_stock_amount, manage_stock, menu_order, meta_data, name, on_sale, order_by, parent,
    parent_id, permalink, permalink_template, post_password, previous, price, price_html, product_id, product_name, product_permalink, purchasable,
    purchase_note, rating, rating_count, regular_price, related_ids, review, reviewer, reviewer_avatar_urls, reviewer_email, reviews_allowed,
    sale_price, shipping_class, shipping_class_id, shipping_required, shipping_taxable, short_description, sku, slug, sold_individually, status,
    stock_quantity, stock_status, tags, tax_class, tax_status, total_sales, type, update.*, upsell_ids, variations, verified, virtual, was, weight]
  /wc/v3/variations: *product_fields
  /wc/v3/orders: &order_fields [added_by_user, amount, api_refund, api_restock, author, billing, cart_hash, cart_tax, cost_of_goods_sold,
    coupon_lines, create.*, created_via, currency, currency_symbol, customer_id, customer_ip_address, customer_note, customer_user_agent,
    date_completed, date_completed_gmt, date_created, date_created_gmt, date_modified, date_modified_gmt, date_paid, date_paid_gmt, delete.*,
    description, discount_tax, discount_total, dp, email, error, exclude_meta, expiration_date, expiration_days, fee_lines, force_email_update,
    force_new, id, include_meta, is_editable, line_items, manual_update, message, meta_data, name, needs_payment, needs_processing, note, number,
    order_item_display_meta, order_key, parent_id, payment_method, payment_method_title, payment_url, prices_include_tax, reason, receipt_url,
    refunded_by, refunded_payment, refunds, set_paid, shipping, shipping_lines, shipping_tax, shipping_total, slug, status, tax_lines, template_id,
    title, total, total_tax, transaction_id, update.*, version]
  /wc/v3/refunds: *order_fields
  /wc/v3/coupons: [amount, code, create.*, date_created, date_created_gmt, date_expires, date_expires_gmt, date_modified, date_modified_gmt, delete.*,
    description, discount_type, email_restrictions, error, exclude_meta, exclude_sale_items, excluded_product_categories, excluded_product_ids,
    free_shipping, id, include_meta, individual_use, limit_usage_to_x_items, maximum_amount, meta_data, minimum_amount, product_categories,
    product_ids, status, update.*, usage_count, usage_limit, usage_limit_per_user, used_by]
  /wc/v3/customers: [access_expires, access_expires_gmt, avatar_url, billing, create.*, date_created, date_created_gmt, date_modified,
    date_modified_gmt, delete.*, download_id, download_name, download_url, downloads_remaining, email, error, exclude_meta, file, first_name, id,
    include_meta, is_paying_customer, last_name, meta_data, order_id, order_key, password, product_id, product_name, reassign, role, shipping,
    update.*, username]
  /wc/v3/reports: [average_sales, description, name, net_sales, product_id, quantity, slug, total, total_customers, total_discount, total_items,
    total_orders, total_refunds, total_sales, total_shipping, total_tax, totals, totals_grouped_by]
  /wc/v3/settings: [create.*, default, delete.*, description, error, group, group_id, id, label, options, parent_id, placeholder, sub_groups, tip,
    type, update.*, value]
  /wc/v3/payment_gateways: [connection_url, description, enabled, id, method_description, method_supports, method_title, needs_setup, order,
    post_install_scripts, required_settings_keys, settings, settings_url, setup_help_text, title]
  /wc/v3/taxes: [cities, city, class, compound, country, create.*, delete.*, error, id, name, order, postcode, postcodes, priority, rate, shipping,
    slug, state, update.*]
  /wc/v3/shipping: [code, enabled, id, instance_id, method_description, method_id, method_title, name, order, settings, title, type]
  /wc/v3/shipping_methods: [description, id, title]
  /wc/v3/webhooks: [api_version, create.*, date_created, date_created_gmt, date_modified, date_modified_gmt, delete.*, delivery_url, error, event,
    hooks, id, name, resource, secret, status, topic, update.*]
  /wc/v3/system_status: [action, active_plugins, confirm, database, description, dropins_mu_plugins, environment, id, inactive_plugins, logging,
    message, name, pages, post_type_counts, security, settings, success, theme]
  /wc/v3/data: [code, countries, description, name, slug, states, symbol]
# What policies see. WC_Data::update_meta_data hands a key such as _regular_price to the setter of that name,
# and a product that becomes variable or grouped loses its prices.
objects:
  /wc/v3/products:
    type: product
    setters: meta_data
    follows: &product_follows
      price: &price_sources [price, regular_price, sale_price, type, date_on_sale_from, date_on_sale_from_gmt, date_on_sale_to, date_on_sale_to_gmt,
        sale_price_dates_from, sale_price_dates_to]
      on_sale: *price_sources
      regular_price: [type]
      sale_price: [type]
      date_on_sale_from: [sale_price_dates_from]
      date_on_sale_to: [sale_price_dates_to]
      stock_quantity: [inventory_delta, stock]
      stock_status: [stock_quantity, inventory_delta, stock, manage_stock, backorders, in_stock]
  /wc/v3/products/{product}/variations: {type: product_variation, setters: meta_data, follows: *product_follows}
  /wc/v3/products/categories: {type: product_cat}
  /wc/v3/products/tags: {type: product_tag}
  /wc/v3/products/brands: {type: product_brand}
  /wc/v3/products/shipping_classes: {type: product_shipping_class}
  /wc/v3/products/attributes: {type: product_attribute}
  /wc/v3/products/attributes/{attribute}/terms: {type: product_attribute_term}
  /wc/v3/products/reviews: {type: product_review}
  /wc/v3/orders:
    type: shop_order
    setters: meta_data
    follows:
      status: [set_paid]
      total: &total_sources [total, order_total, line_items, fee_lines, shipping_lines, coupon_lines, billing, shipping]
      discount_total: *total_sources
  /wc/v3/orders/{order}/notes: {type: order_note}
  /wc/v3/orders/{order}/refunds: {type: shop_order_refund}
  /wc/v3/coupons: {type: shop_coupon, setters: meta_data, follows: {amount: [coupon_amount]}}
  /wc/v3/customers: {type: customer, setters: meta_data}
# Products and their reviews are on core's routes too.
post_types:
  product: {dangerous_status: true, dangerous_comments: true}
routes:
  # Products. A new one is published unless it says otherwise, and a scheduled one once its date has come.
  # WC_Data::update_meta_data hands a key such as _status to the setter of that name.
  # Outside the edit context, its descriptions and purchase note come with their blocks and shortcodes run.
  - {match: "GET /wc/v3/products", requires: [read_private_products], edit_context: true}
  - {match: "GET /wc/v3/products/{id}", requires: [read_private_products], edit_context: true}
  - {match: "GET /wc/v3/products/{id}/related", requires: [read_private_products]}
  - {match: "GET /wc/v3/products/suggested-products", requires: [read_private_products], edit_context: true}
  - {match: "GET /wc/v3/products/custom-fields/names", requires: [read_private_products]}
  - match: "POST /wc/v3/products"
    requires: [publish_products]
    dangerous: true
    markup: &product_html [name, description, short_description, purchase_note, button_text, attributes, images, image, downloads, meta_data]
    titles: [name]
  # A copy is always a draft, and takes the parameters of an update.
  - {match: &duplicate "POST /wc/v3/products/{id}/duplicate", requires: [publish_products], markup: *product_html, titles: [name]}
  - match: &product "POST,PUT,PATCH /wc/v3/products/{id}"
    requires: &edit_product [edit_products, edit_others_products, edit_published_products, edit_private_products]
    markup: [name, description, short_description, purchase_note, button_text, attributes, images, downloads]
  - {match: *product, when_sent: [meta_data], unless_stored: true, markup: [meta_data]}
  # WooCommerce filters a description that it is sent, changed or not.
  - {match: *product, when_sent: [description], saves: [description]}
  - {match: *product, when_sent: [short_description], saves: [short_description]}
  # Only a change to one of these saves the post itself (WC_Product_Data_Store_CPT::update).
  - match: *product
    when_sent: [name, description, short_description, parent_id, reviews_allowed, status, menu_order, date_created, date_created_gmt, slug, post_password]
    unless_stored: true
    saves: &product_texts [name, description, short_description]
    titles: [name]
  - {match: *product, when_sent: [status, date_created, date_created_gmt], unless_stored: true, requires: [publish_products], dangerous: true}
  - {match: *product, when_sent: [meta_data.*.key], one_of: &publishing [_status, _date_created], requires: [publish_products], dangerous: true}
  # A variable product that gets another type loses its variations (WC_Post_Data::product_type_changed).
  - {match: *product, when_sent: [type], unless_stored: true, permanent: true}
  - match: "DELETE /wc/v3/products/{id}"
    requires: &delete_product [delete_products, delete_others_products, delete_published_products, delete_private_products]
    saves: *product_texts
    titles: [name]
  - {match: &products "POST,PUT,PATCH /wc/v3/products/batch", requires: [edit_others_products], dangerous: true, markup: &items [create, update], titles: [name, create.*.name, update.*.name]}
  - {match: *products, when: create, requires: [publish_products], markup: *product_html}
  - {match: *products, when: update, requires: *edit_product}
  - {match: *products, when_sent: [update.*.status, update.*.date_created, update.*.date_created_gmt], requires: [publish_products]}
  - {match: *products, when_sent: [update.*.meta_data.*.key], one_of: *publishing, requires: [publish_products]}
  - {match: *products, when_sent: [update.*.type], permanent: true}
  - {match: *products, when: delete, requires: *delete_product, permanent: true}

  # Variations. Their post type has no map_meta_cap, so WordPress asks for edit_product and delete_product as they stand.
  # A description always comes with its blocks and shortcodes run (wc_format_content).
  - match: "GET /wc/v3/products/{product}/variations"
    requires: [read_private_products]
    withhold: &rendered [description, create.*.description, update.*.description, delete.*.description]
  - {match: "GET /wc/v3/products/{product}/variations/{id}", requires: [read_private_products], withhold: *rendered}
  - {match: "GET /wc/v3/variations", requires: [read_private_products], withhold: *rendered}
  - {match: "POST /wc/v3/products/{product}/variations", requires: [publish_products], dangerous: true, markup: *product_html, withhold: *rendered}
  - match: &variation "POST,PUT,PATCH /wc/v3/products/{product}/variations/{id}"
    requires: &edit_variation [edit_product, edit_products, edit_others_products, edit_published_products, edit_private_products]
    markup: [description, attributes, image, downloads]
    withhold: *rendered
  - {match: *variation, when_sent: [meta_data], unless_stored: true, markup: [meta_data]}
  - {match: *variation, when_sent: [status], unless_stored: true, requires: [publish_products], dangerous: true}
  - {match: *variation, when_sent: [meta_data.*.key], one_of: *publishing, requires: [publish_products], dangerous: true}
  - match: "DELETE /wc/v3/products/{product}/variations/{id}"
    requires: &delete_variation [delete_product, delete_products, delete_others_products, delete_published_products, delete_private_products]
    withhold: *rendered
  - {match: &variations "POST,PUT,PATCH /wc/v3/products/{product}/variations/batch", requires: [edit_others_products], dangerous: true, markup: *items, withhold: *rendered}
  - {match: *variations, when: create, requires: [publish_products], markup: *product_html}
  - {match: *variations, when: update, requires: *edit_variation}
  - {match: *variations, when_sent: [update.*.status], requires: [publish_products]}
  - {match: *variations, when_sent: [update.*.meta_data.*.key], one_of: *publishing, requires: [publish_products]}
  - {match: *variations, when: delete, requires: *delete_variation, permanent: true}
  - {match: &generate "POST /wc/v3/products/{product}/variations/generate", requires: [publish_products], dangerous: true, markup: [default_values, meta_data]}
  - {match: *generate, when: delete, requires: *delete_variation, permanent: true}

  # Categories, brands, tags, shipping classes and attribute terms.
  - {match: "GET /wc/v3/products/categories", requires: [manage_product_terms]}
  - {match: "GET /wc/v3/products/categories/{id}", requires: [manage_product_terms]}
  - {match: "POST /wc/v3/products/categories", requires: [edit_product_terms], markup: &term_html [name, description, image]}
  - {match: &category "POST,PUT,PATCH /wc/v3/products/categories/{id}", requires: [edit_product_terms], markup: *term_html}
  - {match: "DELETE /wc/v3/products/categories/{id}", requires: [delete_product_terms], permanent: true}
  - {match: &categories "POST,PUT,PATCH /wc/v3/products/categories/batch", requires: [edit_product_terms], dangerous: true, markup: &terms_html [create, update, name, description, image]}
  - {match: *categories, when: delete, requires: [delete_product_terms], permanent: true}

  - {match: "GET /wc/v3/products/brands", requires: [manage_product_terms]}
  - {match: "GET /wc/v3/products/brands/{id}", requires: [manage_product_terms]}
  - {match: "POST /wc/v3/products/brands", requires: [edit_product_terms], markup: *term_html}
  - {match: &brand "POST,PUT,PATCH /wc/v3/products/brands/{id}", requires: [edit_product_terms], markup: *term_html}
  - {match: "DELETE /wc/v3/products/brands/{id}", requires: [delete_product_terms], permanent: true}
  - {match: &brands "POST,PUT,PATCH /wc/v3/products/brands/batch", requires: [edit_product_terms], dangerous: true, markup: *terms_html}
  - {match: *brands, when: delete, requires: [delete_product_terms], permanent: true}

  - {match: "GET /wc/v3/products/tags", requires: [manage_product_terms]}
  - {match: "GET /wc/v3/products/tags/{id}", requires: [manage_product_terms]}
  - {match: "POST /wc/v3/products/tags", requires: [edit_product_terms], markup: *term_html}
  - {match: "POST,PUT,PATCH /wc/v3/products/tags/{id}", requires: [edit_product_terms], markup: *term_html}
  - {match: "DELETE /wc/v3/products/tags/{id}", requires: [delete_product_terms], permanent: true}
  - {match: &tags "POST,PUT,PATCH /wc/v3/products/tags/batch", requires: [edit_product_terms], dangerous: true, markup: *terms_html}
  - {match: *tags, when: delete, requires: [delete_product_terms], permanent: true}

  - {match: "GET /wc/v3/products/shipping_classes", requires: [manage_product_terms]}
  - {match: "GET /wc/v3/products/shipping_classes/{id}", requires: [manage_product_terms]}
  - {match: "GET /wc/v3/products/shipping_classes/slug-suggestion", requires: [manage_product_terms]}
  - {match: "POST /wc/v3/products/shipping_classes", requires: [edit_product_terms], markup: *term_html}
  - {match: "POST,PUT,PATCH /wc/v3/products/shipping_classes/{id}", requires: [edit_product_terms], markup: *term_html}
  - {match: "DELETE /wc/v3/products/shipping_classes/{id}", requires: [delete_product_terms], permanent: true}
  - {match: &classes "POST,PUT,PATCH /wc/v3/products/shipping_classes/batch", requires: [edit_product_terms], dangerous: true, markup: *terms_html}
  - {match: *classes, when: delete, requires: [delete_product_terms], permanent: true}

  - {match: "GET /wc/v3/products/attributes/{attribute}/terms", requires: [manage_product_terms]}
  - {match: "GET /wc/v3/products/attributes/{attribute}/terms/{id}", requires: [manage_product_terms]}
  - {match: "POST /wc/v3/products/attributes/{attribute}/terms", requires: [edit_product_terms], markup: *term_html}
  - {match: "POST,PUT,PATCH /wc/v3/products/attributes/{attribute}/terms/{id}", requires: [edit_product_terms], markup: *term_html}
  - {match: "DELETE /wc/v3/products/attributes/{attribute}/terms/{id}", requires: [delete_product_terms], permanent: true}
  - {match: &terms "POST,PUT,PATCH /wc/v3/products/attributes/{attribute}/terms/batch", requires: [edit_product_terms], dangerous: true, markup: *terms_html}
  - {match: *terms, when: delete, requires: [delete_product_terms], permanent: true}

  # Attributes.
  - {match: "GET,POST /wc/v3/products/attributes", requires: [manage_product_terms], markup: [name]}
  - {match: "GET,POST,PUT,PATCH /wc/v3/products/attributes/{id}", requires: [manage_product_terms], markup: [name]}
  - {match: "DELETE /wc/v3/products/attributes/{id}", requires: [manage_product_terms], permanent: true}
  - {match: &attributes "POST,PUT,PATCH /wc/v3/products/attributes/batch", requires: [manage_product_terms], dangerous: true, markup: [create, update, name]}
  - {match: *attributes, when: delete, permanent: true}

  # An image given by src is fetched into the media library (wc_rest_upload_image_from_url).
  # One that is sent back as it was read has its id too, and is not fetched.
  - {match: "POST /wc/v3/products", when: images.*.src, requires: [upload_files]}
  - {match: *duplicate, when: images.*.src, requires: [upload_files]}
  - {match: *product, when: images.*.src, unless_stored: true, requires: [upload_files]}
  - {match: *products, when: images.*.src, requires: [upload_files]}
  - {match: *products, when: create.*.images.*.src, requires: [upload_files]}
  - {match: *products, when: update.*.images.*.src, requires: [upload_files]}
  - {match: "POST /wc/v3/products/{product}/variations", when: image.src, requires: [upload_files]}
  - {match: *variation, when: image.src, unless_stored: true, requires: [upload_files]}
  - {match: *variations, when: image.src, requires: [upload_files]}
  - {match: *variations, when: create.*.image.src, requires: [upload_files]}
  - {match: *variations, when: update.*.image.src, requires: [upload_files]}
  - {match: "POST /wc/v3/products/categories", when: image.src, requires: [upload_files]}
  - {match: *category, when: image.src, unless_stored: true, requires: [upload_files]}
  - {match: *categories, when: image.src, requires: [upload_files]}
  - {match: *categories, when: create.*.image.src, requires: [upload_files]}
  - {match: *categories, when: update.*.image.src, requires: [upload_files]}
  - {match: "POST /wc/v3/products/brands", when: image.src, requires: [upload_files]}
  - {match: *brand, when: image.src, unless_stored: true, requires: [upload_files]}
  - {match: *brands, when: image.src, requires: [upload_files]}
  - {match: *brands, when: create.*.image.src, requires: [upload_files]}
  - {match: *brands, when: update.*.image.src, requires: [upload_files]}

  # Reviews. A new one is approved unless it says otherwise.
  - {match: "GET /wc/v3/products/reviews", requires: [moderate_comments]}
  - {match: "GET /wc/v3/products/reviews/{id}", requires: [moderate_comments]}
  - {match: "POST /wc/v3/products/reviews", requires: [edit_products], dangerous: true, markup: &review_html [review, reviewer]}
  - {match: &review "POST,PUT,PATCH /wc/v3/products/reviews/{id}", requires: [edit_products], markup: *review_html}
  - {match: *review, when_sent: [status, product_id], unless_stored: true, dangerous: true}
  - {match: "DELETE /wc/v3/products/reviews/{id}", requires: [edit_products]}
  - {match: &reviews "POST,PUT,PATCH /wc/v3/products/reviews/batch", requires: [edit_products], dangerous: true, markup: [create, update, review, reviewer]}
  - {match: *reviews, when: delete, permanent: true}

  # Orders. Payment gateways capture, void and refund when the status changes. With High-Performance Order Storage
  # an order's post is a placeholder that nobody owns, so map_meta_cap asks for edit_others_posts or delete_others_posts.
  - {match: "GET /wc/v3/orders", requires: [read_private_shop_orders]}
  - {match: "GET /wc/v3/orders/{id}", requires: [read_private_shop_orders]}
  - match: "POST /wc/v3/orders"
    requires: [publish_shop_orders]
    markup: &order_html [customer_note, payment_method_title, billing, shipping, line_items, shipping_lines, fee_lines, meta_data]
  - {match: "POST /wc/v3/orders", when: set_paid, dangerous: true}
  - {match: "POST /wc/v3/orders", when: status, dangerous: true}
  - {match: "POST /wc/v3/orders", when_sent: [meta_data.*.key], one_of: [_status, _date_paid, _paid_date], dangerous: true}
  - match: &order "POST,PUT,PATCH /wc/v3/orders/{id}"
    requires: &edit_order [edit_shop_orders, edit_others_shop_orders, edit_published_shop_orders, edit_private_shop_orders, edit_others_posts]
    markup: *order_html
  - {match: *order, when: set_paid, dangerous: true}
  # An empty value is a change too: it removes every coupon, or detaches the customer.
  - {match: *order, when_sent: [status], dangerous: true}
  # These change what is owed. An address does so through its taxes.
  - {match: *order, when_sent: [line_items, shipping_lines, fee_lines, coupon_lines, currency, billing, shipping], dangerous: true}
  # These change who pays, and which payment a refund goes back to.
  - {match: *order, when_sent: [customer_id, payment_method, transaction_id, meta_data], dangerous: true}
  - match: "DELETE /wc/v3/orders/{id}"
    requires: &delete_order [delete_shop_orders, delete_others_shop_orders, delete_published_shop_orders, delete_private_shop_orders, delete_others_posts]
  - {match: &orders "POST,PUT,PATCH /wc/v3/orders/batch", requires: [edit_others_shop_orders], dangerous: true, markup: *items}
  - {match: *orders, when: create, requires: [publish_shop_orders], markup: *order_html}
  - {match: *orders, when: update, requires: *edit_order}
  - {match: *orders, when: delete, requires: *delete_order, permanent: true}

  - {match: "GET /wc/v3/orders/{order}/notes", requires: [read_private_shop_orders]}
  - {match: "GET /wc/v3/orders/{order}/notes/{id}", requires: [read_private_shop_orders]}
  - {match: "POST /wc/v3/orders/{order}/notes", requires: [publish_shop_orders], markup: [note]}
  # The shop e-mails such a note to the customer.
  - {match: "POST /wc/v3/orders/{order}/notes", when: customer_note, dangerous: true}
  - {match: "DELETE /wc/v3/orders/{order}/notes/{id}", requires: *delete_order, permanent: true}

  - {match: "GET /wc/v3/orders/statuses", requires: []}

  # These ask for read_shop_order. An order's statuses are neither public nor private, so map_meta_cap asks who may edit it.
  - {match: "GET /wc/v3/orders/{id}/receipt", requires: &read_order [read_private_shop_orders, edit_others_shop_orders, edit_others_posts]}
  - {match: "POST /wc/v3/orders/{id}/receipt", requires: *read_order, markup: []}
  - {match: "GET /wc/v3/orders/{id}/actions/email_templates", requires: *read_order}
  # These e-mail the customer, and can change the order's address first.
  - {match: "POST /wc/v3/orders/{id}/actions/send_email", requires: *read_order, dangerous: true, markup: []}
  - {match: "POST /wc/v3/orders/{id}/actions/send_order_details", requires: *read_order, dangerous: true, markup: []}

  # Refunds pay out unless api_refund says otherwise. Their post type has no map_meta_cap either.
  - {match: "GET /wc/v3/refunds", requires: [read_private_shop_orders]}
  - {match: "GET /wc/v3/orders/{order}/refunds", requires: [read_private_shop_orders]}
  - {match: "GET /wc/v3/orders/{order}/refunds/{id}", requires: [read_private_shop_orders]}
  - {match: "POST /wc/v3/orders/{order}/refunds", requires: [publish_shop_orders], dangerous: true, markup: [reason, meta_data]}
  - match: "DELETE /wc/v3/orders/{order}/refunds/{id}"
    requires: [delete_shop_order, delete_shop_orders, delete_others_shop_orders, delete_published_shop_orders, delete_private_shop_orders, delete_others_posts]
    permanent: true

  # Coupons give money away.
  - {match: "GET /wc/v3/coupons", requires: [read_private_shop_coupons]}
  - {match: "GET /wc/v3/coupons/{id}", requires: [read_private_shop_coupons]}
  - {match: "POST /wc/v3/coupons", requires: [publish_shop_coupons], dangerous: true, markup: &coupon_html [code, description, meta_data]}
  - match: "POST,PUT,PATCH /wc/v3/coupons/{id}"
    requires: &edit_coupon [edit_shop_coupons, edit_others_shop_coupons, edit_published_shop_coupons, edit_private_shop_coupons]
    dangerous: true
    markup: *coupon_html
  - match: "DELETE /wc/v3/coupons/{id}"
    requires: &delete_coupon [delete_shop_coupons, delete_others_shop_coupons, delete_published_shop_coupons, delete_private_shop_coupons]
  - {match: &coupons "POST,PUT,PATCH /wc/v3/coupons/batch", requires: [edit_others_shop_coupons], dangerous: true, markup: *items}
  - {match: *coupons, when: create, requires: [publish_shop_coupons], markup: *coupon_html}
  - {match: *coupons, when: update, requires: *edit_coupon}
  - {match: *coupons, when: delete, requires: *delete_coupon, permanent: true}

  # Customers are WordPress users, of any role. A password is not HTML, so a batch names its fields.
  - {match: "GET /wc/v3/customers", requires: [list_users]}
  - {match: "GET /wc/v3/customers/{id}", requires: [list_users], accounts: true}
  - {match: "GET /wc/v3/customers/{id}/downloads", requires: [list_users], accounts: true}
  - {match: "POST /wc/v3/customers", requires: [create_customers], dangerous: true, accounts: true, markup: &customer_html [billing, shipping, meta_data]}
  - {match: "POST,PUT,PATCH /wc/v3/customers/{id}", requires: [edit_users], dangerous: true, accounts: true, markup: *customer_html}
  - {match: "DELETE /wc/v3/customers/{id}", requires: [delete_users], permanent: true, accounts: true}
  - match: &customers "POST,PUT,PATCH /wc/v3/customers/batch"
    requires: [promote_users]
    dangerous: true
    accounts: true
    markup: [create.*.billing, create.*.shipping, create.*.meta_data, update.*.billing, update.*.shipping, update.*.meta_data]
  - {match: *customers, when: create, requires: [create_customers], markup: *customer_html}
  - {match: *customers, when: update, requires: [edit_users]}
  - {match: *customers, when: delete, requires: [delete_users], permanent: true}

  # Reports.
  - {match: "GET /wc/v3/reports", requires: [view_woocommerce_reports]}
  - {match: "GET /wc/v3/reports/sales", requires: [view_woocommerce_reports]}
  - {match: "GET /wc/v3/reports/top_sellers", requires: [view_woocommerce_reports]}
  - {match: "GET /wc/v3/reports/*/totals", requires: [view_woocommerce_reports]}

  # Settings and payment gateways.
  - {match: "GET /wc/v3/settings", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/settings/{group}", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/settings/{group}/{id}", requires: [manage_woocommerce]}
  - {match: "POST,PUT,PATCH /wc/v3/settings/{group}/{id}", requires: [manage_woocommerce], dangerous: true, markup: [value]}
  - {match: "POST,PUT,PATCH /wc/v3/settings/{group}/batch", requires: [manage_woocommerce], dangerous: true, markup: *items}
  - {match: "POST,PUT,PATCH /wc/v3/settings/batch", requires: [manage_woocommerce], dangerous: true, markup: *items}
  - {match: "GET /wc/v3/payment_gateways", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/payment_gateways/{id}", requires: [manage_woocommerce]}
  - {match: "POST,PUT,PATCH /wc/v3/payment_gateways/{id}", requires: [manage_woocommerce], dangerous: true, markup: [title, description, settings]}

  # Taxes.
  - {match: "GET /wc/v3/taxes", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/taxes/{id}", requires: [manage_woocommerce]}
  - {match: "POST /wc/v3/taxes", requires: [manage_woocommerce], dangerous: true, markup: [name]}
  - {match: "POST,PUT,PATCH /wc/v3/taxes/{id}", requires: [manage_woocommerce], dangerous: true, markup: [name]}
  - {match: "DELETE /wc/v3/taxes/{id}", requires: [manage_woocommerce], permanent: true}
  - {match: &taxes "POST,PUT,PATCH /wc/v3/taxes/batch", requires: [manage_woocommerce], dangerous: true, markup: [create, update, name]}
  - {match: *taxes, when: delete, permanent: true}
  - {match: "GET /wc/v3/taxes/classes", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/taxes/classes/{slug}", requires: [manage_woocommerce]}
  - {match: "POST /wc/v3/taxes/classes", requires: [manage_woocommerce], dangerous: true, markup: [name]}
  - {match: "DELETE /wc/v3/taxes/classes/{slug}", requires: [manage_woocommerce], permanent: true}

  # Shipping.
  - {match: "GET /wc/v3/shipping_methods", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/shipping_methods/{id}", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/shipping/zones", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/shipping/zones/{id}", requires: [manage_woocommerce]}
  - {match: "POST /wc/v3/shipping/zones", requires: [manage_woocommerce], dangerous: true, markup: [name]}
  - {match: "POST,PUT,PATCH /wc/v3/shipping/zones/{id}", requires: [manage_woocommerce], dangerous: true, markup: [name]}
  - {match: "DELETE /wc/v3/shipping/zones/{id}", requires: [manage_woocommerce], permanent: true}
  - {match: "GET /wc/v3/shipping/zones/{zone}/locations", requires: [manage_woocommerce]}
  - {match: "POST,PUT,PATCH /wc/v3/shipping/zones/{zone}/locations", requires: [manage_woocommerce], dangerous: true}
  - {match: "GET /wc/v3/shipping/zones/{zone}/methods", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/shipping/zones/{zone}/methods/{id}", requires: [manage_woocommerce]}
  - {match: "POST /wc/v3/shipping/zones/{zone}/methods", requires: [manage_woocommerce], dangerous: true, markup: [settings]}
  - {match: "POST,PUT,PATCH /wc/v3/shipping/zones/{zone}/methods/{id}", requires: [manage_woocommerce], dangerous: true, markup: [settings]}
  - {match: "DELETE /wc/v3/shipping/zones/{zone}/methods/{id}", requires: [manage_woocommerce], permanent: true}

  # Webhooks send the shop's data to any address.
  - {match: "GET /wc/v3/webhooks", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/webhooks/{id}", requires: [manage_woocommerce]}
  - {match: "POST /wc/v3/webhooks", requires: [manage_woocommerce], dangerous: true, markup: [name]}
  - {match: "POST,PUT,PATCH /wc/v3/webhooks/{id}", requires: [manage_woocommerce], dangerous: true, markup: [name]}
  - {match: "DELETE /wc/v3/webhooks/{id}", requires: [manage_woocommerce], permanent: true}
  - {match: &webhooks "POST,PUT,PATCH /wc/v3/webhooks/batch", requires: [manage_woocommerce], dangerous: true, markup: [create, update, name]}
  - {match: *webhooks, when: delete, permanent: true}

  # System status. Some tools delete for good, such as delete_taxes.
  - {match: "GET /wc/v3/system_status", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/system_status/tools", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/system_status/tools/{id}", requires: [manage_woocommerce]}
  - {match: "POST,PUT,PATCH /wc/v3/system_status/tools/{id}", requires: [manage_woocommerce], permanent: true}

  # The marketplace of WooCommerce.com. Its writes order extensions, connect them and activate them.
  - {match: "GET /wc/v3/marketplace/featured", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/marketplace/product-preview", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/marketplace/subscriptions", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/marketplace/subscriptions/install-url", requires: [manage_woocommerce]}
  - {match: "POST /wc/v3/marketplace/refresh", requires: [manage_woocommerce]}
  - {match: "POST /wc/v3/marketplace/create-order", requires: [manage_woocommerce, install_plugins], dangerous: true}
  - {match: "POST /wc/v3/marketplace/subscriptions/connect", requires: [manage_woocommerce], dangerous: true}
  - {match: "POST /wc/v3/marketplace/subscriptions/disconnect", requires: [manage_woocommerce], dangerous: true}
  - {match: "POST /wc/v3/marketplace/subscriptions/activate", requires: [manage_woocommerce], dangerous: true}
  - {match: "POST /wc/v3/marketplace/subscriptions/activate-plugin", requires: [manage_woocommerce], dangerous: true}

  # PayPal's callbacks go by a nonce, a token or a signature, and ask for no capability. They change orders.
  - {match: "POST /wc/v3/paypal-buttons/create-order", requires: [], dangerous: true}
  - {match: "POST /wc/v3/paypal-buttons/cancel-payment", requires: [], dangerous: true}
  - {match: "POST /wc/v3/paypal-standard/update-shipping", requires: [], dangerous: true}
  - {match: "POST /wc/v3/paypal-webhooks", requires: [], dangerous: true}

  # Reference data.
  - {match: "GET /wc/v3/layout-templates", requires: []}
  - {match: "GET /wc/v3/layout-templates/{id}", requires: []}
  - {match: "GET /wc/v3/data", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/data/continents", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/data/continents/{code}", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/data/countries", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/data/countries/{code}", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/data/currencies", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/data/currencies/current", requires: [manage_woocommerce]}
  - {match: "GET /wc/v3/data/currencies/{code}", requires: [manage_woocommerce]}

  # What the input of an ability adds to its rule below, as for the route that does the same.
  - {match: "* /wp-abilities/v1/abilities/woocommerce/product-create/run", when_sent: [input.name], titles: [input.name]}
  - {match: &update "* /wp-abilities/v1/abilities/woocommerce/product-update/run", when_sent: [input.name], titles: [input.name]}
  - {match: *update, when_sent: [input.status], requires: [publish_products]}
  - {match: "* /wp-abilities/v1/abilities/woocommerce/product-delete/run", when: input.force, permanent: true}
  - {match: "* /wp-abilities/v1/abilities/woocommerce/order-add-note/run", when: input.customer_note, dangerous: true}

abilities:
  woocommerce/products-query: {requires: [read_private_products], markup: []}
  woocommerce/product-create: {requires: [publish_products], write: true, dangerous: true, markup: &input_html [name, description, short_description, button_text]}
  woocommerce/product-update: {requires: *edit_product, write: true, dangerous: true, markup: *input_html}
  woocommerce/product-delete: {requires: *delete_product, write: true, dangerous: true, markup: []}
  woocommerce/orders-query: {requires: [read_private_shop_orders], markup: []}
  woocommerce/order-add-note: {requires: *edit_order, write: true, markup: [note]}
  woocommerce/order-update-status: {requires: *edit_order, write: true, dangerous: true, markup: [note]}
