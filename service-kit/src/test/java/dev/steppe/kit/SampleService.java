package dev.steppe.kit;

import dev.steppe.kit.settings.Flag;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A small service with a route for each convention. */
@Configuration(proxyBeanMethods = false)
@Import(SampleService.Routes.class)
class SampleService {
    static final SpringServiceLauncher SERVICE =
            new SpringServiceLauncher("sample", "A sample.", 0, SampleService.class, SampleSettings.class);

    @ConfigurationProperties("steppe")
    record SampleSettings(
            @Flag("Where data goes.") @Nullable Path dataDir,
            @Flag("How long.") @DefaultValue("30s") Duration patience,
            @Flag("Whom to call.") @DefaultValue List<URI> peers,
            @Flag("Labels.") @DefaultValue Map<String, String> meta,
            @Flag("A switch.") boolean loud) {}

    record Greeting(String name, int count) {}

    @RestController
    static class Routes {
        final CountDownLatch parked = new CountDownLatch(1);

        @PostMapping({"/v1/echo", "/internal/v1/echo"})
        Greeting echo(@RequestBody Greeting greeting, @RequestParam(defaultValue = "0") int add) {
            return new Greeting(greeting.name(), greeting.count() + add);
        }

        @GetMapping("/v1/job/{id}")
        String job(@PathVariable String id) {
            return id;
        }

        @GetMapping("/v1/job/{id}/allocations")
        List<String> allocations(@PathVariable String id) {
            return List.of(id);
        }

        @GetMapping("/v1/nothing")
        ResponseEntity<Greeting> nothing() {
            return ResponseEntity.ok().header("X-Nomad-Index", "7").body(null);
        }

        @GetMapping("/v1/busy")
        void busy() {
            throw Refusal.unavailable("not now");
        }

        @GetMapping("/v1/bug")
        void bug() {
            throw new IllegalStateException("a secret detail");
        }

        @GetMapping("/v1/broken-stream")
        void brokenStream(HttpServletResponse response) throws IOException {
            response.getOutputStream().write('x');
            response.flushBuffer();
            throw new IllegalStateException("half way");
        }

        @GetMapping("/v1/interrupted-stream")
        void interruptedStream(HttpServletResponse response) throws IOException {
            response.getOutputStream().write('x');
            response.flushBuffer();
            Thread.currentThread().interrupt();
            response.flushBuffer();
        }

        @GetMapping("/v1/park")
        void park() throws InterruptedException {
            parked.countDown();
            new CountDownLatch(1).await();
        }
    }
}
