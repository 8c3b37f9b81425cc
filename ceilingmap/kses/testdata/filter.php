<?php
// Reads a JSON list of {field, text} and prints each text as a user without unfiltered_html saves it.

// It adds rel="nofollow ugc" for everyone, which could hide a loss.
remove_filter( 'pre_comment_content', 'wp_rel_ugc', 15 );

function kses_test_save( array $sample ): string {
	return match ( $sample['field'] ) {
		'footnotes' => _wp_filter_post_meta_footnotes( $sample['text'] ),
		'styles'    => wp_unslash( wp_filter_global_styles_post( wp_slash( $sample['text'] ) ) ),
		default     => wp_unslash( apply_filters( $sample['field'], wp_slash( $sample['text'] ) ) ),
	};
}

echo wp_json_encode( array_map( 'kses_test_save', json_decode( stream_get_contents( STDIN ), true ) ) );
