//! A restart of `listen` mends no secret, and so ends no run of refusals.

use crate::gateway::{event, post, problems, route};
use crate::listen::{Listener, wait_until_settled};
use crate::on_both;
use crate::support::deliveries::orders;
use crate::support::*;

on_both! {
    fn refusals_outlast_a_restart_until_their_route_takes_a_request(sandbox) {
        let receiver = Receiver::accepting();
        let start = |paths: &[&str]| {
            let routes: String = paths.iter().map(|path| route(path, "stripe", &receiver.url, "")).collect();
            sandbox.write("gateway.toml", routes);
            Listener::start(&sandbox, "--config gateway.toml")
        };
        let restart = |listener: Listener, paths: &[&str]| {
            listener.stop();
            start(paths)
        };
        let real = |number| event(number, "invoice.paid", &format!("in_{number}"));
        let (both, wrong) = (["/a", "/b"], real(9).stripe_signed("another"));

        let listener = start(&both);
        assert_eq!([&real(1), &wrong, &wrong].map(|sent| post(&listener, "/a", sent)), [200, 401, 401]);
        let listener = restart(listener, &both);
        assert!(problems(&listener).is_empty());
        assert_eq!([post(&listener, "/a", &wrong), post(&listener, "/b", &real(2))], [401, 200]);
        assert_eq!(problems(&listener), ["refusing"]);
        wait_until_settled(&sandbox);

        let listener = restart(listener, &["/b"]);
        assert!(problems(&listener).is_empty());
        let listener = restart(listener, &both);
        assert_eq!(listener.health()["problems"], json!([{ "problem": "refusing", "route": "/a" }]));
        assert_eq!(post(&listener, "/a", &real(3)), 200);
        assert!(problems(&listener).is_empty());
        wait_until_settled(&sandbox);

        let listener = restart(listener, &both);
        assert!(problems(&listener).is_empty());
        assert_eq!([4, 5, 6].map(|number| post(&listener, "/typo", &real(number))), [404; 3]);
        let listener = restart(listener, &both);
        assert_eq!(problems(&listener), ["refusing"]);
        listener.stop();
    }

    fn another_shops_request_does_not_end_the_refusals_from_before_a_restart(sandbox) {
        let (receiver, good) = (Receiver::accepting(), orders(2));
        let wrong = good[0].clone().header("X-WC-Webhook-Source", "https://other.example.com/").altered("TEA", "TEE");
        let mut listener = Listener::forwarding(&sandbox, &receiver);
        assert_eq!([&wrong; 3].map(|sent| sent.post(listener.port)), [Some(401); 3]);
        for order in good {
            listener.stop();
            listener = Listener::forwarding(&sandbox, &receiver);
            assert_eq!(problems(&listener), ["refusing"]);
            assert_eq!(order.post(listener.port), Some(200));
            assert_eq!(problems(&listener), ["refusing"]);
            wait_until_settled(&sandbox);
        }
    }
}
