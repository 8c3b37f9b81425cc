<?php
// Reads a JSON list of texts, and prints each as kses saves it and as a visitor is shown its pages.

add_filter( 'pre_oembed_result', fn() => '<span>embed</span>' ); // Nothing is fetched.
add_shortcode( 'escape', fn( $attributes, $content ) => esc_html( (string) $content ) );
add_shortcode( 'box', fn( $attributes, $content ) => '<div>' . do_shortcode( (string) $content ) . '</div>' );
register_block_type( 'test/hidden', array( 'render_callback' => '__return_empty_string' ) );
register_block_type( 'test/opens', array( 'render_callback' => fn() => '<textarea>' ) );

function kses_test_render( string $text ): array {
	$post = new WP_Post( (object) array( 'ID' => 0, 'post_content' => $text, 'filter' => 'raw' ) );
	// These are the globals of a single post's page.
	$pages = generate_postdata( $post )['pages'];
	do_action( 'the_post', $post, $GLOBALS['wp_query'] );
	$GLOBALS['post'] = $post;
	$shown           = array();
	foreach ( array_keys( $pages ) as $index ) {
		$GLOBALS['page']      = $index + 1;
		$GLOBALS['pages']     = $pages;
		$GLOBALS['more']      = 1;
		$GLOBALS['preview']   = false;
		$GLOBALS['multipage'] = count( $pages ) > 1;
		$shown[]              = (string) apply_filters( 'the_content', get_the_content() );
	}
	return array(
		'saved' => wp_unslash( apply_filters( 'content_save_pre', wp_slash( $text ) ) ),
		'pages' => $shown,
	);
}

echo wp_json_encode( array_map( 'kses_test_render', json_decode( stream_get_contents( STDIN ), true ) ) );
