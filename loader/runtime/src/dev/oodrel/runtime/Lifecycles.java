package dev.oodrel.runtime;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds the beans that take messages from a broker, or poll for work. */
final class Lifecycles {

    private static final String[] REGISTRIES = {
        "org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry",
        "org.springframework.kafka.config.KafkaListenerEndpointRegistry",
        "org.springframework.jms.config.JmsListenerEndpointRegistry",
        "org.springframework.pulsar.config.GenericListenerEndpointRegistry",
    };

    private static final String[] CONSUMERS = {
        "org.springframework.amqp.rabbit.listener.MessageListenerContainer",
        "org.springframework.kafka.listener.MessageListenerContainer",
        "org.springframework.jms.listener.MessageListenerContainer",
        "org.springframework.cloud.stream.binding.InputBindingLifecycle",
        "org.springframework.integration.endpoint.SourcePollingChannelAdapter",
    };

    private static final List<Object> KNOWN = new CopyOnWriteArrayList<>();
    private static final List<Object> HELD = new CopyOnWriteArrayList<>();
    private static final AtomicInteger STOPPING = new AtomicInteger();

    private Lifecycles() {}

    /** Spring is about to start the named one of these beans, unless it is taken out. */
    static void starts(Map<?, ?> beans, Object name) {
        Object bean = beans.get(name);
        boolean quartz =
                Reflect.is(bean, "org.springframework.scheduling.quartz.SchedulerFactoryBean");
        if (!quartz && !Reflect.is(bean, REGISTRIES) && !Reflect.is(bean, CONSUMERS)) {
            return;
        }
        boolean holds = Work.held && Reflect.test(bean, "isAutoStartup");
        if (holds) {
            beans.remove(name);
        }
        if (quartz) {
            Quartz.add(bean, holds);
            return;
        }
        KNOWN.add(bean);
        if (holds) {
            HELD.add(bean);
        }
    }

    /** Stops one by one, so that a consumer which the application has stopped stays so. */
    static void hold() {
        for (Object bean : KNOWN) {
            for (Object consumer : consumersOf(bean)) {
                if (Reflect.test(consumer, "isRunning")) {
                    HELD.add(consumer);
                    STOPPING.incrementAndGet();
                    Reflect.call(consumer, "stop", (Runnable) STOPPING::decrementAndGet);
                }
            }
        }
    }

    private static List<Object> consumersOf(Object bean) {
        return Reflect.is(bean, REGISTRIES)
                ? Reflect.list(bean, "getListenerContainers")
                : Collections.singletonList(bean);
    }

    static boolean busy() {
        return STOPPING.get() > 0;
    }

    static void release() throws IllegalAccessException {
        for (Object bean : new ArrayList<>(HELD)) {
            HELD.remove(bean);
            // Once the context is refreshed, a registry also starts what has autoStartup=false.
            Field refreshed = Reflect.field(bean, "contextRefreshed");
            if (refreshed != null) {
                refreshed.set(bean, false);
            }
            Reflect.call(bean, "start");
            if (refreshed != null) {
                refreshed.set(bean, true);
            }
        }
    }
}
