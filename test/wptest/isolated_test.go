package wptest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const tryEachWayOut = `<?php /* Plugin Name: Caller */
add_action('rest_api_init', fn() => register_rest_route('caller/v1', '/call', ['permission_callback' => '__return_true', 'callback' => function () {
	$url = '%s';
	$address = 'tcp://' . substr($url, strlen('http://'));
	foreach ([
		fn() => wp_remote_get($url), fn() => file_get_contents($url), fn() => curl_exec(curl_init($url)),
		fn() => fwrite(fsockopen($address), "GET / HTTP/1.0\r\n\r\n"), fn() => fwrite(stream_socket_client($address), "GET / HTTP/1.0\r\n\r\n"),
	] as $way) {
		try { $way(); } catch (Error) {}
	}
	return ['core' => ABSPATH, 'can' => array_values(array_filter(['mail', 'exec', 'popen', 'proc_open'], 'function_exists'))];
}]));`

func TestAPluginOnAnIsolatedSiteReachesNothingOutside(t *testing.T) {
	var calls atomic.Int32
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer outside.Close()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "caller.php"), fmt.Appendf(nil, tryEachWayOut, outside.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	call := func(version Version) string {
		site := OpenVersion(t, version)
		site.InstallPlugins(t, dir)
		site.Direct(t, "administrator", "POST", "/wp-json/wp/v2/plugins/caller", `{"status":"active"}`)
		return string(site.Direct(t, "", "GET", "/wp-json/caller/v1/call", "").Body)
	}

	if reply := call(Isolated); calls.Load() != 0 || !strings.Contains(reply, `"can":[]`) || !strings.Contains(reply, "wptest-") {
		t.Errorf("%d calls got out, and the plugin says %s", calls.Load(), reply)
	}
	if reply := call(Latest); calls.Load() == 0 {
		t.Errorf("no call gets out of an ordinary site either, so this tests nothing: %s", reply)
	}
}
