package dev.steppe.jobspec.internal.job;

import static dev.steppe.jobspec.internal.mapping.AttributeType.BOOL;
import static dev.steppe.jobspec.internal.mapping.AttributeType.DURATION;
import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER;
import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER_LIST;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.labelled;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.stanza;

import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import java.time.Duration;

/** Consul Connect. Gateways are read too, so that validation can refuse them by name. */
final class ConnectStanzas {
    private static final StanzaSchema UPSTREAM = stanza().zeroIfUnset(
                    STRING, "destination_name", "destination_namespace", "destination_peer", "destination_type")
            .zeroIfUnset(STRING, "datacenter", "local_bind_address", "local_bind_socket_path", "local_bind_socket_mode")
            .optional(STRING, "destination_partition")
            .zeroIfUnset(INTEGER, "local_bind_port")
            .block("mesh_gateway", stanza().zeroIfUnset(STRING, "mode"))
            .freeForm("config");

    private static final StanzaSchema EXPOSED_PATH =
            stanza().zeroIfUnset(STRING, "path", "protocol", "listener_port").zeroIfUnset(INTEGER, "local_path_port");

    private static final StanzaSchema TRANSPARENT_PROXY = stanza().optional(STRING, "uid=UID")
            .optional(INTEGER, "outbound_port")
            .optional(
                    STRING_LIST,
                    "exclude_inbound_ports",
                    "exclude_outbound_cidrs=ExcludeOutboundCIDRs",
                    "exclude_uids=ExcludeUIDs")
            .optional(INTEGER_LIST, "exclude_outbound_ports")
            .zeroIfUnset(BOOL, "no_dns=NoDNS")
            .keepingUnknownNames();

    private static final StanzaSchema PROXY = stanza().zeroIfUnset(STRING, "local_service_address")
            .zeroIfUnset(INTEGER, "local_service_port")
            .blockList("upstreams", UPSTREAM)
            .block("transparent_proxy", TRANSPARENT_PROXY)
            .block("expose", stanza().blockList("path=Paths", EXPOSED_PATH))
            .freeForm("config");

    private static final StanzaSchema SIDECAR_SERVICE = stanza().zeroIfUnset(STRING, "port")
            .zeroIfUnset(BOOL, "disable_default_tcp_check=DisableDefaultTCPCheck")
            .optional(STRING_LIST, "tags")
            .dictionary(STRING, "meta")
            .block("proxy", PROXY);

    private static final StanzaSchema GATEWAY_PROXY = stanza().optional(DURATION, "connect_timeout")
            .zeroIfUnset(BOOL, "envoy_gateway_bind_tagged_addresses", "envoy_gateway_no_default_bind")
            .zeroIfUnset(STRING, "envoy_dns_discovery_type=EnvoyDNSDiscoveryType")
            .blocksByLabel(
                    "envoy_gateway_bind_addresses",
                    labelled("Name").zeroIfUnset(STRING, "address").zeroIfUnset(INTEGER, "port"))
            .freeForm("config")
            .canonicalDefault(Duration.ofSeconds(5), "ConnectTimeout");

    private static final StanzaSchema TLS = stanza().zeroIfUnset(BOOL, "enabled")
            .zeroIfUnset(STRING, "tls_min_version=TLSMinVersion", "tls_max_version=TLSMaxVersion")
            .optional(STRING_LIST, "cipher_suites");

    private static final StanzaSchema LISTENER = stanza().zeroIfUnset(INTEGER, "port")
            .zeroIfUnset(STRING, "protocol")
            .blockList("service=Services", stanza().zeroIfUnset(STRING, "name").optional(STRING_LIST, "hosts"))
            .canonicalDefault("tcp", "Protocol");

    private static final StanzaSchema LINKED_SERVICE =
            stanza().zeroIfUnset(STRING, "name", "ca_file=CAFile", "cert_file", "key_file", "sni=SNI");

    private static final StanzaSchema GATEWAY = stanza().block("proxy", GATEWAY_PROXY)
            .block("ingress", stanza().block("tls=TLS", TLS).blockList("listener=Listeners", LISTENER))
            .block("terminating", stanza().blockList("service=Services", LINKED_SERVICE))
            .block("mesh", stanza());

    static final StanzaSchema CONNECT = stanza().zeroIfUnset(BOOL, "native")
            .block("sidecar_service", SIDECAR_SERVICE)
            .block("sidecar_task", TaskAndSidecarCommonStanzas.withProcessFields(stanza().zeroIfUnset(STRING, "name")))
            .block("gateway", GATEWAY);

    private ConnectStanzas() {}
}
