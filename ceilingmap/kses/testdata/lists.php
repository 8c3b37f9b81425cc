<?php
// Prints what this WordPress allows. The files in ../lists are made from its output.

/** @return array<string, list<string>> */
function kses_test_elements( string $context ): array {
	return array_map( fn( array|bool $a ): array => is_array( $a ) ? array_keys( $a ) : array(), wp_kses_allowed_html( $context ) );
}

$properties = array();
add_filter(
	'safe_style_css',
	function ( array $list ) use ( &$properties ): array {
		return $properties = $list;
	},
	PHP_INT_MAX
);
safecss_filter_attr( 'color:red' );
$keeps = fn( string $value ): array => array_values(
	array_filter( array_unique( $properties ), fn( string $p ): bool => '' !== safecss_filter_attr( "$p:$value" ) )
);
$candidates = 'var calc min max minmax clamp repeat matrix matrix3d perspective rotate rotate3d rotateX rotateY rotateZ scale scale3d
	scaleX scaleY scaleZ skew skewX skewY translate translate3d translateX translateY translateZ circle ellipse inset path polygon rect shape xywh';

$extensions = fn( array $types ): array => explode( '|', implode( '|', array_keys( $types ) ) );

echo wp_json_encode(
	array(
		'post'               => kses_test_elements( 'post' ),
		'title'              => kses_test_elements( 'title_save_pre' ),
		'comment'            => kses_test_elements( 'pre_comment_content' ),
		'uriAttributes'      => wp_kses_uri_attributes(),
		'protocols'          => wp_allowed_protocols(),
		'properties'         => array_values( array_unique( $properties ) ),
		'urlProperties'      => $keeps( 'url(a.png)' ),
		'gradientProperties' => $keeps( 'linear-gradient(red,blue)' ),
		'functions'          => array_values( array_filter( preg_split( '/\s+/', $candidates ), fn( string $f ): bool => '' !== safecss_filter_attr( "width:$f(1)" ) ) ),
		'extensions'         => $extensions( get_allowed_mime_types() ),
	)
);
