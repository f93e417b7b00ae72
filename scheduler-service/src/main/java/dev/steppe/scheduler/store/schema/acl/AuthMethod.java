package dev.steppe.scheduler.store.schema.acl;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Refusal;
import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.time.Instant;
import java.util.List;

/**
 * An outside provider whose word on who someone is can be traded for an ACL token. Durations are text, as the API shows them.
 *
 * @param type {@code OIDC} for people with a browser, {@code JWT} for programs that hold a token already
 */
@SinceFeatureVersion(2)
@Withers
public record AuthMethod(
        String name,
        String type,
        String tokenLocality,
        String maxTokenTtl,
        @JsonProperty("Default") boolean byDefault,
        AuthMethodConfig config,
        Instant createTime,
        Instant modifyTime,
        long createIndex,
        long modifyIndex)
        implements AuthMethodBuilder.With {
    public static final String OIDC = "OIDC";
    public static final String JWT = "JWT";

    public static final Table<String, AuthMethod> TABLE = new Table<>(
            "acl-auth-method",
            String.class,
            AuthMethod.class,
            AuthMethod::name,
            AuthMethod::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of());

    public static AuthMethod require(TableReader state, String name) {
        return state.rows(TABLE).find(name).orElseThrow(() -> Refusal.notFound("ACL auth method", name));
    }

    public boolean issuesGlobalTokens() {
        return tokenLocality.equals("global");
    }

    /** What the ciphertext of the client secret is bound to. */
    public String secretOwner() {
        return "auth method " + name + " " + config.discoveryUrl();
    }

    public AuthMethod withClientSecret(String secret) {
        return withConfig(config.withClientSecret(secret));
    }
}
