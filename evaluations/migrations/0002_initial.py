import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('evaluations', '0001_initial'),
        ('runtime', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='agent',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent'),
        ),
    ]
