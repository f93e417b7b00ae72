package dev.steppe.kit.monitoring;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletResponse;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Nomad's route for metrics. A scheduler and an agent import it; the gateway passes it on to a scheduler. */
@RestController
public final class MetricsController {
    private final MetricsRegistry metrics;
    private final ObjectProvider<NomadMetricSource> nomadSources;

    MetricsController(MetricsRegistry metrics, ObjectProvider<NomadMetricSource> nomadSources) {
        this.nomadSources = nomadSources;
        this.metrics = metrics;
    }

    @GetMapping("/v1/metrics")
    MetricsSummary json(@RequestParam(defaultValue = "") String format) {
        if (!format.isEmpty() && !format.equals("json")) {
            throw Refusal.invalid("unknown format " + Problems.quote(format) + "; use prometheus, or none for JSON");
        }
        MetricsSummary summary = metrics.summary();
        readNomadMetrics().addTo(summary);
        return summary;
    }

    @GetMapping(path = "/v1/metrics", params = "format=prometheus")
    void prometheus(HttpServletResponse response) throws IOException {
        NomadMetrics nomad = readNomadMetrics();
        metrics.writePrometheus(response);
        Writer out = new BufferedWriter(new OutputStreamWriter(response.getOutputStream(), StandardCharsets.UTF_8));
        nomad.writePrometheus(out);
        out.flush();
    }

    /** One at a time, since the route needs no token and a reading walks every job. */
    private synchronized NomadMetrics readNomadMetrics() {
        return new NomadMetrics(nomadSources.stream());
    }
}
