profile::base::time_server: time.example.net
profile::web::connections: 1024
profile::db::schema: 41
