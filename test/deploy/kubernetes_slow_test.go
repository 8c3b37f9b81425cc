//go:build slow

package deploy

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

// prometheusOperator is the module whose definitions of ServiceMonitor and PrometheusRule are used.
const prometheusOperator = "github.com/prometheus-operator/prometheus-operator@v0.85.0"

// cluster is a control plane without nodes: its pods are admitted, and never run.
type cluster struct{ config string }

func startCluster(t *testing.T) cluster {
	sh := shellIn(t, t.TempDir())
	c := cluster{filepath.Join(sh.dir, "kubeconfig")}
	etcd, peers, address, token := "http://"+testkit.FreeAddress(t), "http://"+testkit.FreeAddress(t), testkit.FreeAddress(t), rand.Text()
	_, port, _ := net.SplitHostPort(address)
	sh.run("openssl", "genrsa", "-out", "accounts.key", "2048")
	testkit.Must(t, os.WriteFile(filepath.Join(sh.dir, "tokens"), []byte(token+",admin,admin,system:masters\n"), 0o600))
	testkit.Must(t, os.WriteFile(c.config, fmt.Appendf(nil, `
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: wp-agent-gateway}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: certs/apiserver.crt}}]
users: [{name: test, user: {token: %s}}]
`, address, token), 0o600))

	sh.start("ready to serve client requests", installedTool(t, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	sh.start("Serving securely", installedTool(t, "kube-apiserver"), "--etcd-servers", etcd, "--cert-dir", "certs",
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--token-auth-file", "tokens", "--authorization-mode", "RBAC", "--service-cluster-ip-range", "10.0.0.0/24",
		"--service-account-issuer", "https://"+address, "--service-account-key-file", "accounts.key", "--service-account-signing-key-file", "accounts.key")
	c.await(t, "ok", "get", "--raw", "/readyz")
	sh.start("Caches are synced", installedTool(t, "kube-controller-manager"), "--kubeconfig", c.config,
		"--secure-port", "0", "--leader-elect=false", "--controllers", "statefulset,serviceaccount,disruption")
	return c
}

func (c cluster) kubectl(t *testing.T, args ...string) []string {
	return append([]string{installedTool(t, "kubectl"), "--kubeconfig", c.config, "--cache-dir", c.config + ".cache", "--warnings-as-errors"}, args...)
}

func (c cluster) await(t *testing.T, want string, args ...string) {
	t.Helper()
	await(t, fmt.Sprint(args, " to give ", want), func() (bool, any) {
		got, _ := shellIn(t, "").command(c.kubectl(t, args...)...).CombinedOutput()
		return string(got) == want, string(got)
	})
}

// filledManifests is a copy of deploy/k8s with the secrets that an operator adds.
func filledManifests(t *testing.T) shell {
	dir := copyOf(t, "deploy/k8s")
	for _, overlay := range []string{"single", "replicas"} {
		writeSecrets(t, "password", func(name string) string { return filepath.Join(dir, overlay, name+".secret") })
	}
	return shellIn(t, dir)
}

func TestTheManifestsOnARealAPIServer(t *testing.T) {
	c, sh := startCluster(t), filledManifests(t)
	names := "-o=jsonpath={.items[*].metadata.name}"
	hasOwnToken := func(pod string) bool {
		mounts := sh.run(c.kubectl(t, "get", pod, "-o=jsonpath={.spec.containers[0].volumeMounts[*].mountPath}")...)
		return strings.Contains(mounts, "/var/run/secrets/kubernetes.io/serviceaccount")
	}

	editFile(t, filepath.Join(sh.dir, "single/kustomization.yaml"), "# components: [../monitoring]", "components: [../cluster-issuer]")
	sh.run(c.kubectl(t, "apply", "-k", "single")...)
	c.await(t, "gateway-0", "get", "pods", names)
	c.wantConfigurationInPod(t, sh, "gateway-0")

	sh.run(c.kubectl(t, "apply", "-k", "replicas")...)
	c.await(t, "gateway-0 gateway-1 gateway-2", "get", "pods", names)
	c.await(t, "data-gateway-0 data-gateway-1 data-gateway-2", "get", "persistentvolumeclaims", names)
	c.await(t, "2 of 3", "get", "pdb/gateway", "-o=jsonpath={.status.desiredHealthy} of {.status.expectedPods}")
	c.wantConfigurationInPod(t, sh, "gateway-2")
	if with, without := hasOwnToken("pod/gateway-0"), hasOwnToken("pod/gateway-2"); !with || without {
		t.Errorf("the service account's token is mounted: %t with cluster-issuer, %t without", with, without)
	}

	editFile(t, filepath.Join(sh.dir, "replicas/kustomization.yaml"), "# components:", "components:")
	sh.wantFailure(`no matches for kind "ServiceMonitor"`, c.kubectl(t, "apply", "-k", "replicas")...)
	c.addOperatorKinds(t)
	sh.run(c.kubectl(t, "apply", "-k", "replicas")...)
	if got := strings.Fields(sh.run(c.kubectl(t, "get", "prometheusrule/gateway", "-o=jsonpath={.spec.groups[*].rules[*].alert}")...)); len(got) != len(shippedAlerts(t)) {
		t.Errorf("the PrometheusRule holds only %v", got)
	}
	c.await(t, "gateway-admin", "get", "services", names, "-l", c.selector(t, "servicemonitor/gateway", ".spec.selector.matchLabels"))
	for _, service := range []string{"service/gateway", "service/gateway-admin"} {
		c.await(t, "gateway-0 gateway-1 gateway-2", "get", "pods", names, "-l", c.selector(t, service, ".spec.selector"))
	}

	sh.run(c.kubectl(t, "create", "namespace", "agents")...)
	sh.run(c.kubectl(t, "create", "namespace", "wordpress")...)
	sh.run(c.kubectl(t, "apply", "-k", "isolation")...)
	wantIsolation(t, sh.run(c.kubectl(t, "get", "networkpolicies", "--all-namespaces", "-o=json")...))

	for _, broken := range []struct{ file, good, bad, cause string }{
		{"base/statefulset.yaml", "allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", `violate PodSecurity "restricted`},
		{"base/statefulset.yaml", "readinessProbe:", "readynessProbe:", `unknown field`},
		{"base/network-policy.yaml", "port: 9090", "port: 90900", "must be between 1 and 65535"},
		{"monitoring/service-monitor.yaml", "interval: 15s", "interval: often", "interval"},
	} {
		sh := filledManifests(t)
		editFile(t, filepath.Join(sh.dir, "replicas/kustomization.yaml"), "# components:", "components:")
		editFile(t, filepath.Join(sh.dir, broken.file), broken.good, broken.bad)
		sh.wantFailure(broken.cause, c.kubectl(t, "apply", "--dry-run=server", "-k", "replicas")...)
	}
	sh.wantFailure(`forbidden: violates PodSecurity "restricted`, c.kubectl(t, "run", "unrestricted", "--image=any")...)
}

func (c cluster) decode(t *testing.T, object, path string, into any) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(shellIn(t, "").run(c.kubectl(t, "get", object, "-o=jsonpath={"+path+"}")...)), into))
}

func (c cluster) selector(t *testing.T, object, path string) string {
	var labels map[string]string
	c.decode(t, object, path, &labels)
	var terms []string
	for key, value := range labels {
		terms = append(terms, key+"="+value)
	}
	return strings.Join(terms, ",")
}

// wantConfigurationInPod checks the files that the pod would get: each secret that they name must be among them.
func (c cluster) wantConfigurationInPod(t *testing.T, sh shell, pod string) {
	source := func(kind string) string {
		return kind + "/" + sh.run(c.kubectl(t, "get", "pod/"+pod, "-o=jsonpath={.spec.volumes[?(@.name=='config')].projected.sources[*]."+kind+".name}")...)
	}
	var settings map[string]string
	var files map[string][]byte
	c.decode(t, source("configMap"), ".data", &settings)
	c.decode(t, source("secret"), ".data", &files)
	files["gateway.yaml"] = []byte(strings.Replace(settings["gateway.yaml"], "accept_terms: false", "accept_terms: true", 1))
	mounted := shellIn(t, t.TempDir())
	for name, content := range files {
		testkit.Must(t, os.WriteFile(filepath.Join(mounted.dir, name), content, 0o440))
	}
	mounted.run(gatewaytest.Build(t), "check")
}

func (c cluster) addOperatorKinds(t *testing.T) {
	sh := shellIn(t, t.TempDir())
	var module struct{ Dir string }
	testkit.Must(t, json.Unmarshal([]byte(sh.run("go", "mod", "download", "-json", prometheusOperator)), &module))
	for _, kind := range []string{"servicemonitors", "prometheusrules"} {
		definition := filepath.Join(module.Dir, "example/prometheus-operator-crd/monitoring.coreos.com_"+kind+".yaml")
		sh.run(c.kubectl(t, "create", "--warnings-as-errors=false", "-f", definition)...)
		sh.run(c.kubectl(t, "wait", "--for=condition=Established", "-f", definition)...)
	}
}
