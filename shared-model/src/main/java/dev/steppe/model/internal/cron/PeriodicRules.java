package dev.steppe.model.internal.cron;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Periodic;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** Refuses a malformed periodic block, and warns of a schedule that never fires. */
public final class PeriodicRules {
    private static final int MAX_EXPRESSIONS = 64;

    private PeriodicRules() {}

    public static void check(Job job, Instant now, Problems problems) {
        Periodic periodic = job.periodic();
        if (periodic == null) {
            return;
        }
        Problems here = problems.at("Periodic");
        here.require(periodic.specType().equals("cron"), "SpecType", "must be \"cron\"");
        checkZone(periodic.timeZone(), here.at("TimeZone"));
        if (!periodic.spec().isEmpty() && !periodic.specs().isEmpty()) {
            here.error("only one of cron and crons may be set");
        } else if (!periodic.spec().isEmpty()) {
            checkExpression(periodic.spec(), now, here.at("Spec"));
        } else if (periodic.specs().size() > MAX_EXPRESSIONS) {
            here.at("Specs").error("a job may have at most " + MAX_EXPRESSIONS + " cron expressions");
        } else {
            here.require(!periodic.enabled() || !periodic.specs().isEmpty(), "Spec", "is missing; set cron or crons");
            here.each("Specs", periodic.specs(), (text, at) -> checkExpression(text, now, at));
        }
    }

    private static void checkExpression(String text, Instant now, Problems here) {
        try {
            if (new CronExpression(text).next(now, ZoneOffset.UTC).isEmpty()) {
                here.warn(Problems.quote(text) + " never comes again, so it launches nothing");
            }
        } catch (RuntimeException e) {
            // The cron library throws several exception types for malformed text, some only when it is asked for a
            // time.
            here.error("invalid cron expression " + Problems.quote(text) + ": " + Problems.quote(e.getMessage()));
        }
    }

    private static void checkZone(String name, Problems here) {
        try {
            var _ = ZoneId.of(name);
        } catch (DateTimeException e) {
            here.error("unknown time zone %s%s"
                    .formatted(Problems.quote(name), Spelling.didYouMean(name, ZoneId.getAvailableZoneIds())));
        }
    }
}
