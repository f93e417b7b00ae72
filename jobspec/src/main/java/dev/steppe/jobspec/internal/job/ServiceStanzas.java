package dev.steppe.jobspec.internal.job;

import static dev.steppe.jobspec.internal.mapping.AttributeType.BOOL;
import static dev.steppe.jobspec.internal.mapping.AttributeType.DURATION;
import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.stanza;

import dev.steppe.jobspec.internal.mapping.StanzaSchema;

/** Services and their checks. */
final class ServiceStanzas {
    private static final StanzaSchema CHECK_RESTART =
            stanza().zeroIfUnset(INTEGER, "limit").optional(DURATION, "grace").zeroIfUnset(BOOL, "ignore_warnings");

    private static final StanzaSchema CHECK = stanza().zeroIfUnset(
                    STRING, "name", "type", "port=PortLabel", "address_mode", "advertise", "task=TaskName", "on_update")
            .zeroIfUnset(STRING, "protocol", "method", "path", "body", "command", "initial_status")
            .zeroIfUnset(STRING, "tls_server_name=TLSServerName", "grpc_service=GRPCService")
            .zeroIfUnset(BOOL, "expose", "tls_skip_verify=TLSSkipVerify", "grpc_use_tls=GRPCUseTLS")
            .zeroIfUnset(DURATION, "interval", "timeout")
            .zeroIfUnset(INTEGER, "success_before_passing", "failures_before_critical")
            .optional(STRING_LIST, "args")
            .dictionary(STRING_LIST, "header")
            .block("check_restart", CHECK_RESTART);

    /** Tasks have this block too. */
    static final StanzaSchema IDENTITY = stanza().zeroIfUnset(BOOL, "env", "file")
            .optional(STRING, "name", "change_mode", "change_signal", "filepath")
            .optional(STRING_LIST, "aud=Audience")
            .optional(DURATION, "ttl=TTL")
            .keepingUnknownNames();

    static final StanzaSchema SERVICE = stanza().zeroIfUnset(
                    STRING,
                    "name",
                    "provider",
                    "port=PortLabel",
                    "address",
                    "address_mode",
                    "task=TaskName",
                    "on_update")
            .zeroIfUnset(BOOL, "enable_tag_override")
            .optional(STRING_LIST, "tags", "canary_tags")
            .dictionary(STRING, "meta", "canary_meta", "tagged_addresses")
            .blockList("check=Checks", CHECK)
            .block("check_restart", CHECK_RESTART)
            .optional(STRING, "cluster")
            .block("identity", IDENTITY)
            .block("connect", ConnectStanzas.CONNECT);

    private ServiceStanzas() {}
}
