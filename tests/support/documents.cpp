#include "tests/support/documents.h"

#include "core/infer/declarations.h"
#include "core/io/model_stream.h"
#include "core/io/state_folder.h"
#include "core/model/export.h"
#include "core/model/naming.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"
#include "core/runtime/worker/worker_runtime.h"
#include "core/surgery/constants.h"

#include <QCoreApplication>
#include <onnx/onnx_pb.h>

namespace graft::testing {
namespace fs = std::filesystem;

void saveAndWait(Document& document, const fs::path& target) {
    QString failure;
    const QObject listener;
    QObject::connect(&document, &Document::saveFailed, &listener, [&](const QString& message) { failure = message; });
    document.save(target);
    while (document.saveJob().busy())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    if (!failure.isEmpty())
        throw Error(failure.toStdString());
}

void kill(std::unique_ptr<Document>& document) {
    // Hard links keep the files, with their times, while the document removes them.
    const fs::path aside = stateFolder("aside");
    fs::copy(stateFolder("recovery"), aside, fs::copy_options::recursive | fs::copy_options::create_hard_links);
    document.reset();
    for (const fs::directory_entry& entry : fs::directory_iterator(aside))
        if (const fs::path place = stateFolder("recovery") / entry.path().filename();
            !fs::exists(place) && place.extension() != ".lock")
            fs::rename(entry.path(), place);
    fs::remove_all(aside);
}

LoadedModel recover(const Recovery& recovery) {
    LoadedModel loaded = recovery.load(workerRuntimes());
    recovery.discard();
    return loaded;
}

std::string savedBytes(const Editor& editor) {
    const Model model = withTrueDeclarations(editor.model(), editor.shapeWork().run());
    onnx::ModelProto proto = toProto(model);
    forEachTensor(proto, [&model](onnx::TensorProto& tensor, TensorRole) { loadInto(model, tensor); });
    return serialized(proto);
}

std::vector<double> weightOf(const Model& model, const std::string& name) {
    return numbersIn(loadConstant(model, findValue(model, {}, name)));
}

} // namespace graft::testing
