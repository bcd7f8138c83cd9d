"""What every REST endpoint shares: camelCase, problem documents, login and paging."""
