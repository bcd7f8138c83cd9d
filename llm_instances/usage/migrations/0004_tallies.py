from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("usage", "0003_usagerecord_job_id"),
    ]

    operations = [
        migrations.CreateModel(
            name="TallyMark",
            fields=[
                ("zone", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("through", models.PositiveBigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("dimension", models.CharField(max_length=20)),
                ("start", models.DateTimeField()),
                ("subject", models.CharField(blank=True, max_length=140)),
                ("calls", models.PositiveBigIntegerField()),
                ("errors", models.PositiveBigIntegerField()),
                ("unpriced", models.PositiveBigIntegerField()),
                ("input_tokens", models.PositiveBigIntegerField()),
                ("output_tokens", models.PositiveBigIntegerField()),
                ("cached_input_tokens", models.PositiveBigIntegerField()),
                ("latency_ms", models.PositiveBigIntegerField()),
                ("cost_usd", models.DecimalField(decimal_places=10, max_digits=24)),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("dimension", "start", "subject"), name="one_tally"
                    )
                ],
            },
        ),
    ]
