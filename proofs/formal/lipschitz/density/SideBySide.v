(** The Transformers in C_1 are closed under max and min, whatever their layers are.

    Stack the two lifts, and run the layers of one network and then of the other, padded with
    zeros. One more neuron takes the minimum of the two results.

    Stated in statements/slides/SlidesTheorem3.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Blocks Lipschitz Dot Means ThreeLayers MaxMin Steady.
From Lemmaformer Require Export SlidesTheorem3.
Import ListNotations.
Open Scope R_scope.

(** * Layers on R^k, at work in the coordinates from o on of R^m *)

Section Padding.
  Variables (m o k : nat).
  Hypothesis room : (o + k <= m)%nat.

  Definition widened (v : vec) : vec :=
    fun i => if (i <? o)%nat then 0 else if (i <? o + k)%nat then v (i - o)%nat else 0.

  Definition widened_layer (l : layer) : layer :=
    match l with
    | Mlp neurons W b tau => Mlp neurons (fun j => widened (W j)) b tau
    | Attend A eta => Attend (fun i j => widened (fun p => widened (A p) j) i) eta
    end.

  (** z holds y in those coordinates; and so does each token of nu for its twin in mu. *)
  Definition holds_copy (z y : vec) : Prop := same_below k (skip o z) y.
  Definition holds_copies : context -> context -> Prop :=
    Forall2 (fun p q => fst p = fst q /\ holds_copy (snd p) (snd q)).

  Lemma widened_inside v i : (i < k)%nat -> widened v (o + i)%nat = v i.
  Proof. intros Hi. unfold widened. index_cases. f_equal. lia. Qed.

  Lemma widened_outside v i : (i < o \/ o + k <= i)%nat -> widened v i = 0.
  Proof. intros Hi. unfold widened. now index_cases. Qed.

  Lemma dot_widened v z y : holds_copy z y -> dot m (widened v) z = dot k v y.
  Proof.
    intros H. unfold dot. replace m with (o + k + (m - o - k))%nat by lia.
    rewrite !Sum_split, (Sum_zero o), (Sum_zero (m - o - k))
      by (intros; rewrite widened_outside by lia; ring).
    rewrite Rplus_0_l, Rplus_0_r. apply Sum_ext. intros i Hi. now rewrite widened_inside, <- H.
  Qed.

  Lemma square_widened v : square m (widened v) = square k v.
  Proof. apply dot_widened. intros i. apply widened_inside. Qed.

  Lemma widened_key A z y i : holds_copy z y ->
    times m (fun i j => widened (fun p => widened (A p) j) i) z i = widened (times k A y) i.
  Proof.
    intros H. unfold times at 1. unfold widened at 1 3. index_cases; try apply Sum_zeros.
    now apply dot_widened.
  Qed.

  Lemma mean_of_copies nu mu g h :
    holds_copies nu mu -> (forall z y, holds_copy z y -> g z = h y) -> mean nu g = mean mu h.
  Proof. intros H E. unfold mean. induction H as [|p q nu mu [? ?%E]]; simpl; congruence. Qed.

  Lemma push_copies nu mu G F :
    holds_copies nu mu -> (forall z y, holds_copy z y -> holds_copy (G z) (F y)) ->
    holds_copies (push G nu) (push F mu).
  Proof. intros H E. induction H as [|p q nu mu []]; constructor; simpl; auto. Qed.

  Lemma widened_layer_inside l nu mu z y : holds_copies nu mu -> holds_copy z y ->
    holds_copy (run_layer m (widened_layer l) nu z) (run_layer k l mu y).
  Proof.
    intros contexts H i Hi. unfold skip.
    destruct l as [neurons W b tau | A eta]; cbn [widened_layer run_layer].
    - unfold mlp. rewrite <- (H i Hi). do 2 f_equal. apply Sum_ext. intros j _.
      unfold transpose, relu. rewrite widened_inside by easy. do 3 f_equal. now apply dot_widened.
    - assert (score : forall z' y', holds_copy z' y' ->
        dot m z (times m (fun i j => widened (fun p => widened (A p) j) i) z') =
          dot k y (times k A y')).
      { intros z' y' H'. rewrite (dot_comm k), <- (dot_widened _ z y H), dot_comm.
        apply dot_ext; [intros; now apply widened_key | easy]. }
      unfold attend. rewrite <- (H i Hi).
      do 3 f_equal; apply mean_of_copies; trivial; intros z' y' H'.
      + now rewrite (score z' y'), (widened_key A z' y'), widened_inside.
      + now rewrite (score z' y').
  Qed.

  Lemma widened_layer_outside l nu z i : (i < o \/ o + k <= i)%nat ->
    run_layer m (widened_layer l) nu z i = z i.
  Proof.
    intros Hi. destruct l as [neurons W b tau | A eta]; cbn [widened_layer run_layer].
    - unfold mlp, times at 1, transpose. rewrite Sum_zero; [ring|]. intros.
      rewrite widened_outside by easy. ring.
    - unfold attend. rewrite (mean_ext nu _ (fun _ => 0 * 0)), mean_scale; [unfold Rdiv; ring|].
      intros y. rewrite (widened_key A y (skip o y)), widened_outside by easy. ring.
  Qed.

  Lemma widened_layers_inside ls : forall nu mu z y, holds_copies nu mu -> holds_copy z y ->
    holds_copy (run_layers m (map widened_layer ls) nu z) (run_layers k ls mu y).
  Proof. induction ls; simpl; auto using push_copies, widened_layer_inside. Qed.

  Lemma widened_layers_outside ls i : (i < o \/ o + k <= i)%nat ->
    forall nu z, run_layers m (map widened_layer ls) nu z i = z i.
  Proof.
    intros Hi. induction ls as [|l ls IH]; intros; simpl; [|rewrite IH, widened_layer_outside];
      easy.
  Qed.

  Lemma widened_reach ls : forall D z, reached m D (map widened_layer ls) z ->
    exists z0, D z0 /\ forall i, (i < o \/ o + k <= i)%nat -> z i = z0 i.
  Proof.
    induction ls as [|l ls IH]; intros D z; [now exists z|].
    intros (? & (nu & z0 & _ & Hz & ->) & E)%IH.
    exists z0. split; [easy|]. intros. now rewrite E, widened_layer_outside.
  Qed.

  Lemma twin_context (D Omega : vec -> Prop) nu :
    (forall z, D z -> exists y, Omega y /\ holds_copy z y) ->
    context_on D nu -> exists mu, context_on Omega mu /\ holds_copies nu mu.
  Proof.
    intros twin [on total]. unfold context_on. rewrite <- total. clear total.
    induction nu as [|[w z] nu IH]; [exists []; now repeat constructor|].
    destruct IH as (mu & [on' total] & copies); [auto using in_cons|].
    destruct (on w z (in_eq _ _)) as [Hw (y & Hy & copy)%twin]. exists ((w, y) :: mu).
    split; [split; [|simpl; lra] | now constructor]. intros ? ? [[= <- <-] |]; auto.
  Qed.

  (** Padding with zeros changes no inner product or norm, so every step stays allowed. *)
  Lemma widened_allowed ls : forall D Omega :
    vec -> Prop, (forall z, D z -> exists y, Omega y /\ holds_copy z y) ->
    steps_allowed k Omega ls -> steps_allowed m D (map widened_layer ls).
  Proof.
    induction ls as [|l ls IH]; [easy|]. intros D Omega twin [step rest]. split.
    - destruct l as [neurons W b tau | A eta], step as [nonneg step]; split; trivial.
      + intros z. rewrite (square_ext neurons _ (times k W (skip o z)))
          by (intros; now apply dot_widened).
        eapply Rle_trans; [apply step|]. apply Rmult_le_compat_l; [lra|]. rewrite <- square_widened.
        apply Sum_le. intros i _. unfold widened, skip. index_cases; try nra.
        now replace (o + (i - o))%nat with i by lia; right.
      + intros z (y & Hy & copy)%twin.
        rewrite (square_ext m _ _ (fun i _ => widened_key A z y i copy)), square_widened. auto.
    - eapply IH, rest.
      intros ? (nu & z & (mu & Hmu & copies)%(twin_context D Omega _ twin) &
        (y & Hy & copy)%twin & ->).
      exists (run_layer k l mu y). split; [now exists mu, y | now apply widened_layer_inside].
  Qed.
End Padding.

(** * Two networks as one *)

Section Pair.
  Variables (d : nat) (Omega : vec -> Prop) (N N' : network).
  Hypotheses (HN : admissible d Omega N) (HN' : admissible d Omega N').
  Let p := outputs (lift N).
  Let q := outputs (lift N').
  Let m := (p + q)%nat.
  Let up := Affine d m (fun i =>
    if (i <? p)%nat then weight (lift N) i else weight (lift N') (i - p)%nat)
                       (append p (bias (lift N)) (bias (lift N'))).
  Let both := map (widened_layer 0 p) (layers N) ++ map (widened_layer p q) (layers N').

  Lemma lifts_stacked x : holds_copy 0 p (run_affine up x) (run_affine (lift N) x) /\
                          holds_copy p q (run_affine up x) (run_affine (lift N') x).
  Proof.
    split; intros i Hi; unfold skip, run_affine, times; rewrite ?(proj1 HN), ?(proj1 HN');
      cbn [up inputs weight bias].
    - rewrite append_left by easy. now index_cases.
    - rewrite append_right. index_cases. now replace (p + i - p)%nat with i by lia.
  Qed.

  Lemma both_allowed : steps_allowed m (fun z => exists x, Omega x /\ z = run_affine up x) both.
  Proof.
    apply allowed_app; (eapply widened_allowed; [unfold m; lia | | apply HN || apply HN']).
    - intros ? (x & Hx & ->). exists (run_affine (lift N) x).
      split; [now exists x | apply lifts_stacked].
    - intros z (? & (x & Hx & ->) & E)%widened_reach; [|unfold m; lia].
      exists (run_affine (lift N') x).
      split; [now exists x|]. intros i Hi. unfold skip. rewrite E by lia. now apply lifts_stacked.
  Qed.

  Lemma both_run mu x : let z := run_layers m both (push (run_affine up) mu) (run_affine up x) in
    dot m (widened 0 p (readout N)) z + offset N = run_network N mu x /\
    dot m (widened p q (readout N')) z + offset N' = run_network N' mu x.
  Proof.
    assert (copies : forall o k G F, (forall y, holds_copy o k (G y) (F y)) ->
      holds_copies o k (push G mu) (push F mu))
      by (induction mu; constructor; simpl; auto; now apply IHmu).
    cbv zeta. unfold both, run_network. rewrite run_app, push_push.
    split; f_equal; apply dot_widened; try (unfold m; lia).
    - intros i Hi. unfold skip. rewrite widened_layers_outside by (unfold m; lia).
      apply (widened_layers_inside m 0 p); [unfold m; lia | apply copies | | easy];
        apply lifts_stacked.
    - apply widened_layers_inside; [easy | apply copies; intros y|]; intros i Hi; unfold skip.
      all: rewrite widened_layers_outside by (unfold m; lia); now apply lifts_stacked.
  Qed.

  (** The neuron with the row (w, -w') and τ = 1/|w|² lowers f to min(f, g). *)
  Lemma minimum_network : square q (readout N') <= square p (readout N) ->
    0 < square p (readout N) ->
    exists M, admissible d Omega M /\ forall mu x, run_network M mu x =
      Rmin (run_network N mu x) (run_network N' mu x).
  Proof.
    (* Run both networks side by side. Their readouts w and w' then are orthogonal. *)
    intros longer positive. set (w := widened 0 p (readout N)).
    set (w' := widened p q (readout N')).
    assert (facts : square m w = square p (readout N) /\ square m w' = square q (readout N') /\
      dot m w w' = 0).
    { repeat split; try (apply square_widened; unfold m; lia). apply Sum_zero. intros i _.
      unfold w, w', widened. index_cases; ring. }
    (* One more unit, along w - w', takes ReLU(a - b) off the first value a. That leaves min(a,
       b). *)
    destruct facts as (Ew & Ew' & across). set (row := fun i => 1 * w i - 1 * w' i).
    exists (Network up (both ++ [Mlp 1 (fun _ => row) (point (offset N - offset N'))
      (/ square m w)]) w (offset N)). split.
    - (* Its step 1/|w|² is allowed, because w is the longer: |w - w'|² <= 2 |w|². *)
      split; [easy|]. apply allowed_app; [apply both_allowed|]. split; [|easy].
      split; [left; apply Rinv_0_lt_compat; lra|]. intros v.
      change (/ square m w * (0 + dot m row v * dot m row v) <= 2 * square m v).
      pose proof (dot_square_le m row v) as H. unfold row in H at 2. rewrite square_expand in H.
      pose proof (square_nonneg m v).
      apply Rmult_le_reg_l with (square m w); [lra|]. rewrite <- Rmult_assoc, Rinv_r by lra. nra.
    - (* The value. *)
      intros mu x. destruct (both_run mu x) as [<- <-]. unfold run_network.
      cbn [lift layers readout offset outputs up].
      rewrite run_app. fold up w w'.
      generalize (run_layers m both (push (run_affine up) mu) (run_affine up x)). intros z.
      rewrite (dot_ext m w _ w (fun i =>
        z i - / square m w * Rmax (dot m row z + (offset N - offset N')) 0 * row i));
        [|easy | intros; cbn; unfold mlp, times, transpose, relu, point, dot; simpl; ring].
      rewrite dot_minus_right, dot_scale_right. unfold row.
      rewrite dot_minus_left, dot_minus_right, !dot_scale_left, !dot_scale_right, across.
      fold (square m w).
      unfold Rmin, Rmax. repeat destruct Rle_dec; try lra. apply Rminus_diag_uniq. field. lra.
  Qed.
End Pair.

Lemma constant_network N mu x : square (outputs (lift N)) (readout N) <= 0 ->
  run_network N mu x = offset N.
Proof.
  intros zero. unfold run_network. set (z := run_layers _ _ _ _).
  pose proof (dot_square_le (outputs (lift N)) (readout N) z).
  pose proof (square_nonneg (outputs (lift N)) z). nra.
Qed.

Lemma any_minimum d Omega N N' : admissible d Omega N -> admissible d Omega N' ->
  exists M, admissible d Omega M /\ forall mu x, run_network M mu x =
    Rmin (run_network N mu x) (run_network N' mu x).
Proof.
  intros HN HN'. set (size N := square (outputs (lift N)) (readout N)).
  assert ((size N <= 0 /\ size N' <= 0) \/ (size N' <= size N /\ 0 < size N) \/
    (size N <= size N' /\ 0 < size N'))
    as [[] | [[] | []]] by lra.
  - destruct (Rle_dec (offset N) (offset N')); [exists N | exists N']; split; trivial; intros.
    all: rewrite !constant_network by easy; unfold Rmin; now destruct Rle_dec.
  - now apply minimum_network.
  - setoid_rewrite Rmin_comm. now apply minimum_network.
Qed.

Definition negated (N : network) : network :=
  Network (lift N) (layers N) (fun i => -1 * readout N i) (- offset N).

Lemma run_negated N mu x : run_network (negated N) mu x = - run_network N mu x.
Proof.
  unfold run_network. cbn [negated lift layers readout offset]. rewrite dot_scale_left. ring.
Qed.

Theorem lipschitz_lattice_holds : lipschitz_lattice.
Proof.
  intros d Omega f g ([] & N & HN & Ef) ([] & N' & HN' & Eg).
  split; (split; [split; intros; apply max_min_steady; auto|]).
  - destruct (any_minimum d Omega (negated N) (negated N') HN HN') as (M & HM & E).
    exists (negated M). split; [easy|].
    intros mu x Hmu. now rewrite run_negated, E, !run_negated, Ropp_Rmin, !Ropp_involutive, Ef, Eg.
  - destruct (any_minimum d Omega N N' HN HN') as (M & HM & E). exists M. split; [easy|].
    intros mu x Hmu. now rewrite E, Ef, Eg.
Qed.
