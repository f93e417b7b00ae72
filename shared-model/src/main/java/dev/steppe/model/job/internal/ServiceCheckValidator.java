package dev.steppe.model.job.internal;

import dev.steppe.model.Problems;
import dev.steppe.model.job.CheckRestart;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.ServiceCheck;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** The rules for one check of a service. */
final class ServiceCheckValidator {
    private static final Pattern TOKEN = Pattern.compile("[\\w!#$%&'*+.^`|~{}-]+");

    private ServiceCheckValidator() {}

    static void check(Service service, ServiceCheck check, Problems here) {
        switch (check.type().toLowerCase(Locale.ROOT)) {
            case "tcp", "grpc" -> requirePort(service, check, here);
            case "http" -> checkHttp(service, check, here);
            case "script" -> checkScript(service, check, here);
            default ->
                here.at("Type")
                        .error(Problems.quote(check.type()) + " is not a check type; use http, tcp, grpc or script");
        }
        here.require(check.interval().toSeconds() >= 1, "Interval", "must be set, and at least 1s");
        here.require(check.timeout().toSeconds() >= 1, "Timeout", "must be set, and at least 1s");
        here.requireRange("SuccessBeforePassing", check.successBeforePassing(), 0, Integer.MAX_VALUE);
        here.requireRange("FailuresBeforeCritical", check.failuresBeforeCritical(), 0, Integer.MAX_VALUE);
        here.require(
                Set.of("", "passing", "warning", "critical").contains(check.initialStatus()),
                "InitialStatus",
                "must be passing, warning or critical");
        CheckRestart restart = check.checkRestart();
        if (restart != null) {
            checkRestart(check.onUpdate(), restart, here.at("CheckRestart"));
        }
    }

    private static void requirePort(Service service, ServiceCheck check, Problems here) {
        here.require(
                !check.portLabel().isEmpty() || !service.portLabel().isEmpty(),
                "PortLabel",
                "this check needs a port, but neither it nor its service has one");
    }

    private static void checkHttp(Service service, ServiceCheck check, Problems here) {
        requirePort(service, check, here);
        here.require(!check.path().isEmpty(), "Path", "is missing; an http check needs a path");
        here.require(
                !check.path().matches("(?s)\\w++://.*"), "Path", "must be a relative path such as /health, not a URL");
        here.require(
                Set.of("", "http", "https").contains(check.protocol().toLowerCase(Locale.ROOT))
                        || check.protocol().contains("${"),
                "Protocol",
                "must be http or https");
        here.require(
                check.method().isEmpty() || TOKEN.matcher(check.method()).matches(), "Method", "is not an HTTP method");
        check.header()
                .forEach((name, values) -> here.at("Header")
                        .require(
                                TOKEN.matcher(name).matches()
                                        && values.stream()
                                                .flatMapToInt(String::chars)
                                                .noneMatch(Character::isISOControl),
                                name,
                                "is not a valid HTTP header"));
    }

    private static void checkScript(Service service, ServiceCheck check, Problems here) {
        here.require(!check.command().isEmpty(), "Command", "is missing; a script check needs a command");
        here.require(
                !check.taskName().isEmpty() || !service.taskName().isEmpty(),
                "TaskName",
                "is missing; a group's script check must name the task to run in");
    }

    private static void checkRestart(Service.OnUpdate onUpdate, CheckRestart restart, Problems here) {
        here.requireRange("Limit", restart.limit(), 0, Integer.MAX_VALUE);
        here.requireNotNegative("Grace", restart.grace());
        if (onUpdate == Service.OnUpdate.IGNORE) {
            here.error("check_restart is not compatible with on_update = \"ignore\"");
        } else if (onUpdate == Service.OnUpdate.IGNORE_WARNINGS) {
            here.require(restart.ignoreWarnings(), "IgnoreWarnings", "must be true when on_update is ignore_warnings");
        }
    }
}
