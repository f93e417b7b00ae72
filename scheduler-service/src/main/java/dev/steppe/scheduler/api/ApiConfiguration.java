package dev.steppe.scheduler.api;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.trust.InternalCallerAuthenticator;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.writer.StateReplica;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.MethodParameter;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Gives controllers their {@link ApiRequest} or {@link ConsulRequest}, and puts the {@link InternalRouteRoleGuard} before them. */
@Configuration(proxyBeanMethods = false)
class ApiConfiguration implements WebMvcConfigurer, HandlerMethodArgumentResolver {
    private final StateReplica replica;
    private final BlockingQueryNotifier notifier;
    private final SecretSettings secrets;

    ApiConfiguration(StateReplica replica, BlockingQueryNotifier notifier, SecretSettings secrets) {
        this.replica = replica;
        this.notifier = notifier;
        this.secrets = secrets;
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        // After the ACL interceptors, whose order is 0.
        registry.addInterceptor(new InternalRouteRoleGuard(new InternalCallerAuthenticator(secrets), replica))
                .order(1);
    }

    @Override
    public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
        resolvers.add(this);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == ApiRequest.class || parameter.getParameterType() == ConsulRequest.class;
    }

    @Override
    public Object resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer container,
            NativeWebRequest call,
            @Nullable WebDataBinderFactory binders) {
        ApiRequest query = new ApiRequest(
                requireNonNull(call.getNativeRequest(HttpServletRequest.class)),
                requireNonNull(call.getNativeResponse(HttpServletResponse.class)),
                replica,
                notifier);
        String region = query.text("region");
        if (!region.isEmpty() && !region.equals(replica.region())) {
            throw Refusal.invalid(
                    "No path to region " + Problems.quote(region) + "; this cluster's region is " + replica.region());
        }
        return parameter.getParameterType() == ConsulRequest.class
                ? new ConsulRequest(query, requireNonNull(call.getNativeRequest(HttpServletRequest.class)))
                : query;
    }
}
