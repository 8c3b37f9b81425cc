package config

import (
	"slices"
	"strings"
)

// The names in this file are used only in warnings. No decision depends on them.

// coreCapabilities follows populate_roles, the wp_maybe_grant_* filters and
// map_meta_cap's network cases.
func coreCapabilities() []string {
	return slices.Concat(postTypeCapabilities("posts"), postTypeCapabilities("pages"), strings.Fields(`
		read upload_files unfiltered_html unfiltered_upload import export edit_dashboard edit_files
		manage_categories manage_links manage_options moderate_comments
		list_users create_users edit_users delete_users promote_users remove_users
		activate_plugins install_plugins update_plugins edit_plugins delete_plugins resume_plugins
		switch_themes install_themes update_themes edit_themes delete_themes resume_themes edit_theme_options
		update_core install_languages view_site_health_checks
		level_0 level_1 level_2 level_3 level_4 level_5 level_6 level_7 level_8 level_9 level_10
		create_sites delete_sites manage_sites manage_network manage_network_users manage_network_plugins
		manage_network_themes manage_network_options upgrade_network`))
}

// postTypeCapabilities follows get_post_type_capabilities.
func postTypeCapabilities(plural string) []string {
	names := strings.Fields(`edit edit_others edit_private edit_published publish read_private
		delete delete_others delete_private delete_published`)
	for i := range names {
		names[i] += "_" + plural
	}
	return names
}

func isRole(name string) bool {
	return slices.Contains(strings.Fields("administrator editor author contributor subscriber shop_manager customer"), strings.ToLower(name))
}

// primitiveFor returns a capability that map_meta_cap turns the meta capability
// into, or "" if it is none.
func primitiveFor(meta string) string {
	for primitive, metas := range map[string]string{
		"read":                "read_post read_page read_product read_shop_order read_shop_coupon",
		"edit_posts":          "edit_post edit_comment add_post_meta edit_post_meta delete_post_meta assign_term assign_categories assign_post_tags",
		"delete_posts":        "delete_post",
		"publish_posts":       "publish_post",
		"edit_pages":          "edit_page",
		"delete_pages":        "delete_page",
		"manage_categories":   "edit_term delete_term edit_categories delete_categories manage_post_tags edit_post_tags delete_post_tags",
		"edit_users":          "edit_user add_user_meta edit_user_meta delete_user_meta",
		"delete_users":        "delete_user",
		"remove_users":        "remove_user",
		"promote_users":       "promote_user add_users",
		"activate_plugins":    "activate_plugin deactivate_plugin deactivate_plugins",
		"install_plugins":     "upload_plugins",
		"install_themes":      "upload_themes",
		"install_languages":   "update_languages",
		"resume_plugins":      "resume_plugin",
		"resume_themes":       "resume_theme",
		"edit_theme_options":  "customize",
		"unfiltered_html":     "edit_css",
		"update_core":         "update_php update_https",
		"manage_options":      "delete_site setup_network manage_privacy_options export_others_personal_data erase_others_personal_data",
		"edit_shop_orders":    "edit_shop_order",
		"edit_shop_coupons":   "edit_shop_coupon",
		"delete_shop_coupons": "delete_shop_coupon",
	} {
		if slices.Contains(strings.Fields(metas), meta) {
			return primitive
		}
	}
	return ""
}
