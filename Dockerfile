# An image that holds the static binary and CA roots, and no shell. It runs as user 65532.

ARG BUILDER=golang:1.26

FROM --platform=$BUILDPLATFORM $BUILDER AS build
RUN install -d -m 1777 /image/tmp \
 && install -d /image/usr/local/bin \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && echo 'gateway:x:65532:65532::/var/lib/wp-agent-gateway:/sbin/nologin' >/image/etc/passwd \
 && echo 'gateway:x:65532:' >/image/etc/group \
 && install -d -m 700 -o 65532 -g 65532 /image/var/lib/wp-agent-gateway

# In a release archive, scripts/dist has replaced this paragraph with a COPY of the binary.
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -pgo cmd/gateway/cpu.pgo -ldflags "-s -w -X main.version=$VERSION" \
    -o /image/usr/local/bin/gateway ./cmd/gateway

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
ENV PATH=/usr/local/bin GATEWAY_CONFIG=/etc/wp-agent-gateway/gateway.yaml
EXPOSE 8443 9090
ENTRYPOINT ["/usr/local/bin/gateway"]
CMD ["serve"]
