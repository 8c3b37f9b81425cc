//go:build slow

package deploy

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/testkit"
)

// These types read NetworkPolicies as Kubernetes specifies them. No network plugin takes part.

type labelSelector struct{ MatchLabels map[string]string }

type policyPeer struct{ NamespaceSelector, PodSelector *labelSelector }

type policyRule struct {
	From, To []policyPeer
	Ports    []policyPort
}

type policyPort struct{ Port int }

type networkPolicy struct {
	Metadata struct{ Namespace string }
	Spec     struct {
		PodSelector     *labelSelector
		PolicyTypes     []string
		Ingress, Egress []policyRule
	}
}

type labelledPod struct {
	namespace string
	labels    map[string]string
}

func (s *labelSelector) selects(labels map[string]string) bool {
	if s == nil {
		return true
	}
	for key, value := range s.MatchLabels {
		if labels[key] != value {
			return false
		}
	}
	return true
}

func (r policyRule) allows(namespace string, other labelledPod, port int) bool {
	peers := slices.Concat(r.From, r.To)
	return (len(r.Ports) == 0 || slices.Contains(r.Ports, policyPort{port})) &&
		(len(peers) == 0 || slices.ContainsFunc(peers, func(peer policyPeer) bool {
			return (peer.NamespaceSelector != nil || other.namespace == namespace) &&
				peer.NamespaceSelector.selects(map[string]string{"kubernetes.io/metadata.name": other.namespace}) &&
				peer.PodSelector.selects(other.labels)
		}))
}

// passes says whether the policies on one end of a connection let it through.
func passes(policies []networkPolicy, direction string, own, other labelledPod, port int) bool {
	isolated := false
	for _, p := range policies {
		if p.Metadata.Namespace != own.namespace || !p.Spec.PodSelector.selects(own.labels) || !slices.Contains(p.Spec.PolicyTypes, direction) {
			continue
		}
		isolated = true
		for _, rule := range map[string][]policyRule{"Ingress": p.Spec.Ingress, "Egress": p.Spec.Egress}[direction] {
			if rule.allows(own.namespace, other, port) {
				return true
			}
		}
	}
	return !isolated
}

func wantIsolation(t *testing.T, listed string) {
	var policies struct{ Items []networkPolicy }
	testkit.Must(t, json.Unmarshal([]byte(listed), &policies, json.MatchCaseInsensitiveNames(true)))
	gateway := labelledPod{"wp-agent-gateway", map[string]string{"app.kubernetes.io/name": "wp-agent-gateway"}}
	dns := labelledPod{"kube-system", map[string]string{"k8s-app": "kube-dns"}}
	in := func(namespace string) labelledPod { return labelledPod{namespace: namespace} }
	for _, c := range []struct {
		from, to labelledPod
		port     int
		want     bool
	}{
		{in("agents"), gateway, 8443, true},
		{in("agents"), dns, 53, true},
		{in("agents"), gateway, 9090, false},
		{in("agents"), in("wordpress"), 80, false},
		{in("agents"), in("ingress"), 443, false},
		{labelledPod{"agents", gateway.labels}, in("wordpress"), 80, false},
		{labelledPod{"other", gateway.labels}, in("wordpress"), 80, false},
		{in("other"), gateway, 8443, true},
		{in("other"), gateway, 9090, false},
		{in("monitoring"), gateway, 9090, true},
		{gateway, in("wordpress"), 80, true},
		{gateway, in("wordpress"), 3306, false},
		{in("ingress"), in("wordpress"), 80, true},
		{in("wordpress"), in("wordpress"), 3306, true},
	} {
		got := passes(policies.Items, "Egress", c.from, c.to, c.port) && passes(policies.Items, "Ingress", c.to, c.from, c.port)
		if got != c.want {
			t.Errorf("from %v to %v on port %d: allowed is %v", c.from, c.to, c.port, got)
		}
	}
}
