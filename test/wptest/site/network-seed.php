<?php
// Adds a network's second site and its users, and prints those as JSON. The argument is wp-load.php.

require $argv[1];

$users = [];
foreach (['siteadmin', 'superadmin', 'outsider'] as $login) {
	$id = wpmu_create_user($login, wp_generate_password(), "$login@example.org");
	[$password] = WP_Application_Passwords::create_new_application_password($id, ['name' => 'lab']);
	$users[$login] = ['ID' => $id, 'Login' => $login, 'Password' => $password];
}
add_user_to_blog(1, $users['siteadmin']['ID'], 'administrator');
grant_super_admin($users['superadmin']['ID']);
$second = wpmu_create_blog(DOMAIN_CURRENT_SITE, '/second/', 'Second', $users['outsider']['ID'], ['public' => 1]);
if (is_wp_error($second)) {
	throw new RuntimeException($second->get_error_message());
}

echo json_encode($users);
