package dev.steppe.scheduler.workload.quota;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.NameAndMetadataValidator;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.schema.quota.QuotaLimit;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads and checks a quota that a user sent. */
final class QuotaSpecReader {
    private static final int MAX_ITEMS = 100;
    private static final long MAX_AMOUNT = 1_000_000_000_000L;

    private QuotaSpecReader() {}

    /** An unknown field is refused, because a misspelt limit would limit nothing. */
    static Quota read(JsonNode body, @Nullable String nameInPath) {
        Problems problems = new Problems();
        dropZeros(body);
        Quota quota = JsonInput.read(body, Quota.class, problems);
        problems.warnings().forEach(problems::error);
        String name = NameAndMetadataValidator.resolveName(nameInPath, quota.name());
        problems.require(
                name.matches("[a-zA-Z0-9-]{1,128}"),
                "Name",
                "invalid name " + Problems.quote(name) + ": use 1 to 128 letters, digits and dashes");
        NameAndMetadataValidator.check(quota.description(), Map.of(), problems);
        problems.require(quota.limits().size() <= MAX_ITEMS, "Limits", "may name at most " + MAX_ITEMS + " regions");
        Set<String> regions = new HashSet<>();
        problems.each("Limits", quota.limits(), (limit, here) -> {
            checkName(limit.region(), regions, here.at("Region"));
            here.requireRange("VariablesLimit", limit.variablesLimit(), -MAX_AMOUNT, MAX_AMOUNT);
            check(limit.regionLimit(), here.at("RegionLimit"));
        });
        problems.refuseIfAny("invalid quota");
        List<QuotaLimit> limits = quota.limits().stream()
                .map(it -> it.withHash(hashOf(it.withHash(""))))
                .toList();
        Quota content = new Quota(name, quota.description(), limits, "", 0, 0);
        return content.withHash(hashOf(content));
    }

    private static void check(QuotaLimit.RegionLimit limit, Problems here) {
        here.require(limit.networks().size() <= 1, "Networks", "may have one item, with the MBits of all networks");
        here.require(limit.devices().size() <= MAX_ITEMS, "Devices", "may have at most " + MAX_ITEMS + " items");
        Set<String> names = new HashSet<>();
        here.each("Devices", limit.devices(), (device, at) -> {
            checkName(device.name(), names, at.at("Name"));
            at.require(
                    device.name().matches("([^/]+(/[^/]+(/.+)?)?)?"),
                    "Name",
                    "must be TYPE, VENDOR/TYPE or VENDOR/TYPE/MODEL, as in nvidia/gpu");
        });
    }

    private static void checkName(String name, Set<String> seen, Problems here) {
        if (name.isEmpty()) {
            here.error("is missing");
        } else if (name.length() > Limits.NAME_LENGTH || !name.strip().equals(name)) {
            here.error("may have at most " + Limits.NAME_LENGTH + " characters, and no space at either end");
        } else if (!seen.add(name)) {
            here.error(Problems.quote(name) + " is limited twice");
        }
    }

    /** Nomad's clients send every field of a task's resources, most of them at their zero value, which means unset. */
    private static void dropZeros(JsonNode json) {
        if (json instanceof ObjectNode object) {
            object.removeIf(it -> it.isNull()
                    || (it.isArray() && it.isEmpty())
                    || (it.isNumber() && it.doubleValue() == 0)
                    || (it.isString() && it.stringValue().isEmpty()));
        }
        json.values().forEach(QuotaSpecReader::dropZeros);
    }

    private static String hashOf(Record content) {
        try {
            return Base64.getEncoder()
                    .encodeToString(MessageDigest.getInstance("SHA-256").digest(Json.bytes(content)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
