package wptest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// pool holds the sites that a test process uses. They outlive any one test, so it is global.
var pool = sitePool{sites: map[Version]*Site{}}

type sitePool struct {
	mu      sync.Mutex
	sites   map[Version]*Site
	started []*Site
	holders sync.Map // Version → the name of this process's test that holds the site
}

// Main runs a package's tests, then stops the sites that they started:
//
//	func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }
func Main(m *testing.M) int {
	code := m.Run()
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, site := range pool.started {
		if err := site.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "wptest:", err)
			code = 1
		}
	}
	return code
}

// Open returns the run's WordPress 7 site in its seeded state. The site is this test's alone until
// its cleanup; other tests that use it wait.
func Open(t testing.TB) *Site {
	t.Helper()
	return OpenVersion(t, Latest)
}

// OpenVersion is Open for any version. A process starts an older version on its first use.
func OpenVersion(t testing.TB, v Version) *Site {
	t.Helper()
	if holder, ok := pool.holders.Load(v); ok && strings.HasPrefix(t.Name()+"/", holder.(string)+"/") {
		t.Fatalf("wptest: %s already holds WordPress %s and would wait for itself; pass its site down and call Reset", holder, v)
	}
	site, err := pool.get(v)
	check(t, err)
	lock, err := lockFile(site.path("lock"))
	check(t, err)
	pool.holders.Store(v, t.Name())
	check(t, os.Truncate(site.path("php-fpm.log"), 0))
	t.Cleanup(func() {
		if log := site.log("php-fpm"); t.Failed() && log != "" {
			t.Logf("PHP's error log:\n%s", log)
		}
		pool.holders.Delete(v)
		lock.Close()
	})
	site.Reset(t)
	return site
}

func (p *sitePool) get(v Version) (site *Site, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if site, ok := p.sites[v]; ok {
		return site, nil
	}
	if shared := os.Getenv(siteVariable); shared != "" && v == Latest {
		if site, err = attach(claim(filepath.SplitList(shared))); err != nil {
			return nil, err
		}
	} else {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
		defer cancel()
		if site, err = Start(ctx, v); err != nil {
			return nil, err
		}
		p.started = append(p.started, site)
	}
	p.sites[v] = site
	return site, nil
}
