<?php
// Undoes each request that has an X-Twin-Report header, and appends what it did to the file of
// that name in TWIN_REPORTS, one JSON [what, value] pair a line. One call can take the gateway several
// requests, so each finds the earlier ones' changes again, until the file ending in .redo is removed.

if (!isset($_SERVER['HTTP_X_TWIN_REPORT'])) {
	return;
}

final class Twin_Undo {
	/** The columns that name a row, where its first will not do. */
	private const KEYS = [
		'wp_options' => ['option_name'], 'wp_term_relationships' => ['object_id', 'term_taxonomy_id'],
		'wp_postmeta' => ['post_id', 'meta_key'], 'wp_commentmeta' => ['comment_id', 'meta_key'],
		'wp_termmeta' => ['term_id', 'meta_key'], 'wp_usermeta' => ['user_id', 'meta_key'],
	];
	/** @var array<string, array<string, array<string, ?string>>> each written table's rows, as they were */
	private array $before = [];
	/** @var list<array{string, ?string}> */
	private array $effects = [];
	private bool $begun = false;

	public function __construct(private readonly string $report) {
		if (is_file("$report.redo")) {
			$this->begin();
			foreach (file("$report.redo") as $line) {
				$this->sql(base64_decode($line));
			}
			wp_cache_flush();
		}
	}

	public function note(string $what, ?string $value): void {
		$this->effects[] = [$what, $value];
	}

	public function watch(string $query): string {
		// These would commit. A plugin's own transaction becomes a savepoint.
		if (preg_match('/^\s*(START TRANSACTION|BEGIN|COMMIT|ROLLBACK)\W*$/i', $query, $match)) {
			$this->begin();
			return strcasecmp($match[1], 'ROLLBACK') === 0 ? 'ROLLBACK TO plugin' : 'SAVEPOINT plugin';
		}
		if (preg_match('/^\s*(CREATE|ALTER|DROP|TRUNCATE|RENAME|OPTIMIZE|ANALYZE|REPAIR|LOCK|UNLOCK)\b/i', $query)) {
			$this->note('statement', $query);
			return 'DO 0';
		}
		if (preg_match('/^\s*(?:INSERT|REPLACE|UPDATE|DELETE)\b.*?\b(wp_\w+)/is', $query, $match)) {
			$this->begin();
			$this->before[$match[1]] ??= $this->rows($match[1]);
		}
		return $query;
	}

	public function finish(): void {
		$redo = [];
		foreach ($this->before as $table => $before) {
			$after = $this->rows($table);
			foreach ($before as $name => $row) {
				if (!isset($after[$name])) {
					$this->note("$table/$name", 'deleted');
				}
				if ($row !== ($after[$name] ?? null)) {
					$redo[] = "DELETE FROM $table WHERE " . implode(' AND ', $this->pairs($row, '<=>'));
				}
			}
			foreach ($after as $name => $row) {
				foreach (array_diff_assoc($row, $before[$name] ?? []) as $column => $value) {
					$this->note("$table/$name/$column", $value);
				}
				if ($row !== ($before[$name] ?? null)) {
					$redo[] = "REPLACE $table SET " . implode(', ', $this->pairs($row, '='));
				}
			}
		}
		// The transaction is never committed: it ends with the connection, and so does the lock.
		$lines = array_map(fn(array $effect): string => json_encode($effect, JSON_INVALID_UTF8_SUBSTITUTE) . "\n", $this->effects);
		file_put_contents($this->report, $lines, FILE_APPEND);
		if ($redo !== []) {
			file_put_contents("$this->report.redo", array_map(fn(string $query): string => base64_encode($query) . "\n", $redo), FILE_APPEND);
		}
	}

	private function begin(): void {
		if (!$this->begun) {
			// With one writer at a time nothing deadlocks. Readers see only the seed.
			$this->sql("DO GET_LOCK('twin', 120)");
			$this->sql('START TRANSACTION');
			$this->begun = true;
		}
	}

	/** Spells each column of a row, the operator and its value. */
	private function pairs(array $row, string $operator): array {
		$quote = fn(?string $value): string => $value === null ? 'NULL' : "'" . mysqli_real_escape_string($GLOBALS['wpdb']->dbh, $value) . "'";
		return array_map(fn(string $column): string => "`$column` $operator " . $quote($row[$column]), array_keys($row));
	}

	private function rows(string $table): array {
		$caches = $table === 'wp_options' ? "WHERE option_name NOT RLIKE '^(_(site_)?transient_|cron$|rewrite_rules$)'" : '';
		$rows = [];
		foreach ($this->sql("SELECT * FROM $table $caches ORDER BY 1") as $row) {
			$name = implode('/', array_map(fn(string $column): string => (string) $row[$column], self::KEYS[$table] ?? [array_key_first($row)]));
			while (isset($rows[$name])) {
				$name .= '+'; // a meta key with several values
			}
			$rows[$name] = $row;
		}
		return $rows;
	}

	private function sql(string $query): mysqli_result|bool {
		return mysqli_query($GLOBALS['wpdb']->dbh, $query) ?: throw new RuntimeException("$query failed");
	}
}

$twin_undo = new Twin_Undo(TWIN_REPORTS . '/' . basename($_SERVER['HTTP_X_TWIN_REPORT']));
ob_start(); // the report is written before the reply starts
add_filter('query', [$twin_undo, 'watch']);
add_action('shutdown', [$twin_undo, 'finish'], PHP_INT_MIN);

add_filter('pre_http_request', function (mixed $reply, array $args, string $url) use ($twin_undo): mixed {
	$twin_undo->note('fetch', strtok($url, '?'));
	return $reply;
}, 20, 3);

// Files have no rollback. New ones go to a directory that looks like a new id, and none is deleted.
$twin_uploads = '/7000' . random_int(10000, 99999);
add_filter('upload_dir', fn(array $dir): array =>
	['subdir' => $twin_uploads, 'path' => $dir['basedir'] . $twin_uploads, 'url' => $dir['baseurl'] . $twin_uploads] + $dir);
add_filter('wp_unique_filename', fn(string $name): string => preg_replace('/-\d+(\.\w+)$/', '$1', $name));
add_filter('wp_delete_file', fn(string $file): string => str_contains($file, '/uploads/') ? '' : $file);
add_action('delete_plugin', function (string $plugin) use ($twin_undo): void {
	$twin_undo->note('delete plugin', $plugin);
	$GLOBALS['wp_filesystem'] = new class(null) extends WP_Filesystem_Direct {
		public function delete(mixed $file, mixed $recursive = false, mixed $type = false): bool {
			return true;
		}
	};
});
